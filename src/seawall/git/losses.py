"""What a destructive Git command would take from a checkout as it is now."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory

from msgspec import Struct

from seawall.git.repository import Git

_TRUNKS = ("main", "master", "trunk", "develop")
_COMMITS_SEARCHED = 300
_FILES_COMPARED = 100
_PLAIN_DIFF = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_PATCH = (*_PLAIN_DIFF, "-U0", "--full-index", "--src-prefix=a/", "--dst-prefix=b/")


class UnknownStateError(Exception):
    """Git failed, or did not answer in time."""


class Uncommitted(Struct, frozen=True):
    """A file that differs from HEAD. An id is empty where there is no such copy."""

    path: str
    head: str = ""
    index: str = ""
    is_edited: bool = True  # it differs from the index
    is_submodule: bool = False  # and only what is checked out in it differs

    @property
    def is_staged(self) -> bool:
        return self.index != self.head


class Losses:
    """Each method raises UnknownStateError rather than guess. Paths are absolute."""

    def __init__(self, git: Git, directory: str, *, runs_filters: bool) -> None:
        self.root = git.repository.root
        self._git = git
        self._options = ["-C", directory]
        if not runs_filters:
            listing = self._ask("config", "--list", "--name-only", "-z").split("\0")
            names = (name for name in listing if name.startswith("filter."))
            self._options += (word for name in names for word in ("-c", f"{name}="))

    def changes(self, pathspecs: Sequence[str]) -> list[Uncommitted]:
        """Of tracked files."""
        options = ("--porcelain=v2", "-z", "--no-renames", "-uno", "--ignore-submodules=none")
        found = [self._uncommitted(e) for e in self._fields("status", *options, "--", *pathspecs)]
        # Git was told to overlook changes to these, and discards them all the same.
        listing = self._fields("ls-files", "-v", "--full-name", "-z", "--", *(pathspecs or [":/"]))
        overlooked = (entry[2:] for entry in listing if entry[0] == "h")
        paths = (f"{self.root}/{name}" for name in overlooked if self._differs_from_index(name))
        return [*filter(None, found), *map(Uncommitted, paths)]

    def untracked_in_the_way(self, revision: str, pathspecs: Sequence[str]) -> list[str]:
        """Files that are not in the index, which checking the revision out would overwrite."""
        options = ("--cached", "--name-only", "--no-renames", "--diff-filter=D", "-z")
        names = self._fields("diff-index", *options, self.commit(revision), "--", *pathspecs)
        return [path for name in names if os.path.lexists(path := f"{self.root}/{name}")]

    def cleaned(self, options: Sequence[str], pathspecs: Sequence[str]) -> list[str]:
        arguments = ("-c", "core.quotePath=false", "clean", "-n", *options, "--", *pathspecs)
        names = re.findall(r"(?m)^Would remove (.*)", self._ask(*arguments))
        return [os.path.normpath(os.path.join(self._options[1], name)) for name in names]

    def has_untracked_files(self) -> bool:
        return bool(self._ask("ls-files", "--others", "--exclude-standard", "--directory", ":/"))

    def recurses_into_submodules(self) -> bool:
        return self._ask("config", "--type=bool", "--default=false", "submodule.recurse") == "true"

    def commit(self, revision: str) -> str:
        return self._ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def has_commit(self, revision: str) -> bool:
        answer = self._ask("cat-file", "--batch-check", stdin=f"{revision}^{{commit}}\n")
        return not answer.endswith(" missing")

    def current_ref(self) -> str:
        return f"refs/heads/{self._git.branch()}"

    def refs(self) -> dict[str, str]:
        """Branches, tags and remotes' branches, but for those that only point to another."""
        shape = "--format=%(refname) %(objectname) %(symref)"
        listing = self._ask("for-each-ref", shape, "refs/heads", "refs/tags", "refs/remotes")
        rows = (line.split() for line in listing.splitlines())
        return {row[0]: row[1] for row in rows if len(row) == 2}

    def commits_only_in(self, tip: str, staying: dict[str, str]) -> int:
        """How many the refs that stay have neither as they are, nor squashed, nor rebased."""
        others = "".join(f"^{commit}\n" for commit in set(staying.values()))
        own = int(self._ask("rev-list", "--count", tip, "--stdin", stdin=others))
        wanted = (self.current_ref(), *(f"/{name}" for name in _TRUNKS))
        trunks = {commit for ref, commit in staying.items() if ref.endswith(wanted)}
        return 0 if own and any(self._is_merged(tip, trunk) for trunk in trunks) else own

    def stashes(self) -> list[str]:
        return self._ask("stash", "list", "--format=%H").split()

    def is_applied(self, stash: str) -> bool:
        """Whether the checkout has all of a stash's changes, if only as one side of a conflict."""
        changes = self._raw("diff-tree", "-r", f"{stash}^1", stash)
        if len(self._ask("rev-list", "--parents", "-n1", stash).split()) > 3:
            changes += self._raw("diff-tree", "-r", "--root", "--no-commit-id", f"{stash}^3")
        stages = self._fields("ls-files", "--stage", "--resolve-undo", "--full-name", "-z", ":/")
        known = {(entry.partition("\t")[2], entry.split(" ")[1]) for entry in stages}
        rest = [each for each in changes if (each[0], each[2]) not in known]
        return len(rest) <= _FILES_COMPARED and all(self._has_change(*each) for each in rest)

    def _has_change(self, name: str, old: str, new: str) -> bool:
        path = f"{self.root}/{name}"
        if not (new and os.path.isfile(path)):
            return not (new or os.path.lexists(path))
        if self._ask("hash-object", "--", path) == new:
            return True
        with TemporaryDirectory() as scratch, suppress(UnknownStateError):  # as for a conflict
            for side, blob in {"old": old, "new": new}.items():
                with open(f"{scratch}/{side}", "wb") as file:
                    file.write(self._read("cat-file", "blob", blob) if blob else b"")
            with open(path, "rb") as file:
                sides = (path, f"{scratch}/old", f"{scratch}/new")
                return self._read("merge-file", "-p", *sides) == file.read()
        return False

    def _is_merged(self, tip: str, trunk: str) -> bool:
        """By a rebase, or by a squash: one commit of the trunk makes the same changes."""
        unmatched = self._ask("rev-list", "--cherry-pick", "--right-only", f"{trunk}...{tip}")
        if not unmatched:
            return True
        if not (base := self._git.ask("merge-base", tip, trunk)):
            return False
        files = [f":(top,literal){name}" for name, _, _ in self._raw("diff-tree", "-r", base, tip)]
        if not files:
            return False
        if not self._raw("diff-tree", "-r", tip, trunk, "--", *files):
            return True
        wanted = _essence(self._ask("diff-tree", "-p", *_PATCH, base, tip))
        options = (f"-n{_COMMITS_SEARCHED}", "--format=%x00", "--no-show-signature", *_PATCH)
        patches = self._ask("log", "-p", *options, f"{base}..{trunk}", "--", *files)
        return wanted in map(_essence, patches.split("\0"))

    def _differs_from_index(self, name: str) -> bool:
        path = f"{self.root}/{name}"
        in_index = self._ask("rev-parse", f":{name}")
        return os.path.isfile(path) and self._ask("hash-object", "--", path) != in_index

    def _uncommitted(self, entry: str) -> Uncommitted | None:
        if entry[0] == "u":
            return Uncommitted(f"{self.root}/{entry.split(' ', 10)[-1]}")
        if entry[0] != "1":
            return None
        _, letters, submodule, *_, head, index, name = entry.split(" ", 8)
        is_inside = submodule[0] == "S" and letters[0] == "."
        ids = (_or_none(head), _or_none(index))
        return Uncommitted(f"{self.root}/{name}", *ids, letters[1] != ".", is_inside)

    def _raw(self, command: str, *arguments: str) -> list[tuple[str, str, str]]:
        """The name of each file that differs, and its ids before and after."""
        fields = self._fields(command, "-z", "--no-renames", *arguments)
        pairs = zip(fields[1::2], map(str.split, fields[::2]), strict=True)
        return [(name, _or_none(facts[2]), _or_none(facts[3])) for name, facts in pairs]

    def _fields(self, *arguments: str) -> list[str]:
        return self._ask(*arguments).split("\0")[:-1]

    def _ask(self, *arguments: str, stdin: str = "") -> str:
        return os.fsdecode(self._read(*arguments, stdin=stdin)).removesuffix("\n")

    def _read(self, *arguments: str, stdin: str = "") -> bytes:
        output = self._git.read(*self._options, *arguments, stdin=stdin.encode())
        if output is None:
            raise UnknownStateError
        return output


def _essence(patch: str) -> list[str]:
    """A patch without what depends on the rest of each file."""
    return [line for part in patch.split("\ndiff --git ") for line in _changed_lines(part)]


def _changed_lines(part: str) -> Iterator[str]:
    lines = part.strip("\n").removeprefix("diff --git ").split("\n")
    is_binary = lines[-1].startswith("Binary files")
    passed_over = ("@@",) if is_binary else ("@@", "index ")
    return (line for line in lines if line and not line.startswith(passed_over))


def _or_none(blob: str) -> str:
    return blob if blob.strip("0") else ""
