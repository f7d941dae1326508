"""Bringing a snapshot's files back. The index, the stash and the branches are not touched."""

import os
import posixpath
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import quote, some_of
from seawall.git.checkout import ignored_among
from seawall.git.history import changes, tracked_files
from seawall.git.runner import GitRunner, join_fields
from seawall.git.snapshots.catalogue import Facts, Snapshot, list_snapshots
from seawall.git.snapshots.saving import Photographer
from seawall.git.trees import Entry, with_entries
from seawall.system.paths import ancestry, real_entry

_SUBMODULE, _LINK, _PLAIN, _DIRECTORY = "160000", "120000", "100644", "040000"


class Restoration(Struct):
    snapshot: Snapshot
    present: Snapshot
    missing: list[str] = []  # in the snapshot, and gone since; a directory ends in a slash
    changed: list[str] = []
    removed: list[str] = []  # made since, and to go
    kept: list[str] = []  # made since, and to stay
    skipped: dict[str, str] = {}  # path, and why it cannot come back
    unheld: list[str] = []  # not in the snapshot, but still there
    entries: dict[str, Entry] = {}  # the files among the missing and the changed
    directories: list[str] = []  # the others

    @property
    def paths(self) -> list[str]:
        return [*self.missing, *self.changed, *self.removed]


class Restorer:
    """`wanted` are files or directories, all if there are none. If `exact`, newer files go."""

    def __init__(self, photographer: Photographer, wanted: Sequence[str], *, exact: bool) -> None:
        self._photographer = photographer
        self._git = photographer.git
        self._wanted = {self._within_checkout(path) for path in wanted} or {""}
        self._exact = exact

    def named(self, name: str) -> Snapshot:
        """By its id or the start of it, from any worktree."""
        found = [
            s for s in list_snapshots(self._git) if len(name) > 3 and s.commit.startswith(name)
        ]
        if len({snapshot.commit for snapshot in found}) != 1:
            problem = "names several snapshots" if found else "is not the id of a snapshot"
            raise SeawallError(f"{quote(name)} {problem}. `seawall restore` lists them.")
        return found[0]

    def last(self) -> Snapshot:
        """The newest that differs from the present: asking what went wrong takes one too."""
        own = [s for s in list_snapshots(self._git) if s.series == self._photographer.series]
        if not own:
            raise SeawallError("There are no snapshots of this checkout yet.")
        present = self._photographer.glance()
        for snapshot in own:
            plan = self._compare(snapshot, present)
            if plan.paths or plan.kept or plan.skipped:
                return snapshot
        return own[0]

    def plan(self, snapshot: Snapshot) -> Restoration:
        """What restoring would do. Nothing changes."""
        facts = snapshot.facts
        held = {*tracked_files(self._git, snapshot.commit), *facts.left_out, *facts.empty}
        held |= {above for path in held for above in ancestry(path)} | {""}
        if unknown := sorted(self._wanted - held):
            raise SeawallError(f"Snapshot {snapshot.id} does not hold {some_of(unknown)}.")
        first = self._compare(snapshot, self._photographer.glance())
        return self._compare(snapshot, self._photographer.glance(_footprint(first)))

    def restore(self, plan: Restoration) -> Restoration:
        """Save the present state, then act. The result's `present` is what was saved."""
        saved = self._photographer.take("restore", plan.snapshot.id, _footprint(plan))
        done = self._compare(plan.snapshot, saved)
        if set(done.paths) - set(plan.paths):
            raise SeawallError("Files changed meanwhile, so nothing was restored. Run this again.")
        try:
            self._apply(done)
        except (OSError, SeawallError) as error:
            raise SeawallError(
                f"Restoring stopped part way: {error}. The files as they were are in {saved.id}."
            ) from error
        return done

    def diff(self, plan: Restoration) -> str:
        """From the present to what restoring would leave."""
        entries: dict[str, Entry | None] = {**dict.fromkeys(plan.removed), **plan.entries}
        after = with_entries(self._git, plan.present.commit, entries)
        return self._git.run("diff-tree", "-r", "--patch", plan.present.commit, after, "--")

    def _within_checkout(self, path: str) -> str:
        relative = os.path.relpath(real_entry(os.path.abspath(path)), self._git.root)
        if relative.split("/")[0] == "..":
            raise SeawallError(f"{quote(path)} is outside {self._git.root}.")
        return "" if relative == "." else relative

    def _is_wanted(self, path: str) -> bool:
        return not self._wanted.isdisjoint(ancestry(path))

    def _compare(self, snapshot: Snapshot, present: Snapshot) -> Restoration:
        plan = Restoration(snapshot, present)
        then, now = snapshot.facts, present.facts
        for path in filter(self._is_wanted, then.left_out):
            if os.path.lexists(f"{self._git.root}/{path}"):
                plan.unheld.append(path)
            else:
                plan.skipped[path] = f"not in the snapshot: {then.left_out[path]}"
        newer, due = [], {}
        for change in changes(self._git, present.commit, snapshot.commit):
            if _SUBMODULE in (change.old_mode, change.new_mode):
                continue
            if change.kind == "D":
                newer.append(change.path)
            else:
                due[change.path] = Entry(change.new_mode, change.new_blob)
        other = self._with_other_permissions(snapshot, present)
        due |= {path: entry for path, entry in other.items() if entry.mode != _DIRECTORY}
        for path in sorted(filter(self._is_wanted, due)):
            obstacles = list(self._in_the_way(path))
            unsaved = [each for each in obstacles if each in now.left_out]
            unsaved += (each for each in obstacles if each != path and each not in newer)
            if unsaved:
                why = now.left_out.get(unsaved[0], "ignored")
                plan.skipped[path] = f"{unsaved[0]} is in the way, and cannot be saved: {why}"
                continue
            (plan.changed if path in obstacles else plan.missing).append(path)
            plan.entries[path] = due[path]
            plan.removed += (each for each in obstacles if each != path)
        newer = [path for path in newer if self._is_wanted(path) and path not in then.left_out]
        going = set(newer) - self._ignored_then(snapshot, newer) if self._exact else set()
        plan.removed = sorted(going.union(plan.removed))
        plan.kept = sorted(set(newer).difference(plan.removed))
        self._add_directories(plan, other.keys() - due.keys())
        return plan

    def _add_directories(self, plan: Restoration, changed: Collection[str]) -> None:
        """Those with other permissions, and the empty ones that have gone and have room."""
        for path in sorted(filter(self._is_wanted, {*changed, *plan.snapshot.facts.empty})):
            obstacle = self._first_non_directory(path)
            if obstacle and obstacle not in plan.removed:
                continue
            is_missing = obstacle or not os.path.isdir(f"{self._git.root}/{path}")
            if is_missing or path in changed:
                (plan.missing if is_missing else plan.changed).append(f"{path}/")
                plan.directories.append(path)

    def _with_other_permissions(self, snapshot: Snapshot, present: Snapshot) -> dict[str, Entry]:
        """Files and directories that are still there. A tree has only the executable bit."""
        then, now = snapshot.facts, present.facts
        if (then.umask, then.modes, then.permissions) == (now.umask, now.modes, now.permissions):
            return {}
        entries = dict.fromkeys(then.empty, Entry(_DIRECTORY, ""))
        for line in self._git.fields("ls-tree", "-r", "-t", "-z", snapshot.commit):
            facts, _, path = line.partition("\t")
            entries[path] = Entry(*facts.split(" ")[::2])
        return {
            path: entry
            for path, entry in entries.items()
            if entry.mode not in (_LINK, _SUBMODULE)
            and _mode_of(then, path, entry) != _mode_of(now, path, entry)
            and _mode_at(f"{self._git.root}/{path}") not in (None, _mode_of(then, path, entry))
        }

    def _first_non_directory(self, path: str) -> str:
        """On the way down to the path, itself included."""
        for step in reversed(list(ancestry(path))[:-1]):
            try:
                if not stat.S_ISDIR(os.lstat(f"{self._git.root}/{step}").st_mode):
                    return step
            except OSError:
                break
        return ""

    def _in_the_way(self, path: str) -> Iterator[str]:
        """What writing the file would replace: itself, a file above it, or those below it."""
        root = self._git.root
        if obstacle := self._first_non_directory(path):
            yield obstacle
            return
        for directory, below, files in os.walk(f"{root}/{path}"):
            links = (name for name in below if os.path.islink(f"{directory}/{name}"))
            yield from (os.path.relpath(f"{directory}/{name}", root) for name in (*files, *links))

    def _ignored_then(self, snapshot: Snapshot, paths: Sequence[str]) -> set[str]:
        """These only seem new, because a .gitignore has been changed or deleted."""
        files = tracked_files(self._git, snapshot.commit)
        lists = [path for path in files if posixpath.basename(path) == ".gitignore"]
        with TemporaryDirectory() as scratch:
            os.mkdir(tree := f"{scratch}/tree")
            with open(f"{tree}/.git", "wb") as link:
                link.write(os.fsencode(f"gitdir: {self._photographer.repository.git_dir}\n"))
            _check_out(self._git, snapshot, lists, f"--prefix={tree}/")
            return set(ignored_among(self._git.at(tree, index=f"{scratch}/none"), paths))

    def _apply(self, plan: Restoration) -> None:
        root, facts = self._git.root, plan.snapshot.facts
        for directory in plan.directories:  # it may have been made read-only
            if f"{directory}/" in plan.changed:
                _set_mode(
                    f"{root}/{directory}", facts.mode_of(directory, is_executable=True) | 0o700
                )
        stood = {d for d in facts.empty if os.path.isdir(f"{root}/{d}")} if plan.removed else set()
        for path in plan.removed:
            os.unlink(f"{root}/{path}")
            with suppress(OSError):
                os.removedirs(os.path.dirname(f"{root}/{path}"))
        below = [*map(posixpath.dirname, plan.entries), *plan.directories, *stood]
        needed = {directory for path in below for directory in ancestry(path)}
        made = {d for d in needed if not os.path.isdir(f"{root}/{d}")}
        unchanged = [path for path in plan.entries if path not in facts.modes]
        _check_out(self._git, plan.snapshot, unchanged)
        for path in unchanged:
            _set_mode(f"{root}/{path}", _mode_of(facts, path, plan.entries[path]))
        exact = {path: entry for path, entry in plan.entries.items() if path in facts.modes}
        for (path, entry), content in zip(exact.items(), self._read(exact.values()), strict=True):
            _write(f"{root}/{path}", content, None if entry.mode == _LINK else facts.modes[path])
        for directory in sorted(made.union(plan.directories), reverse=True):
            os.makedirs(f"{root}/{directory}", exist_ok=True)
            _set_mode(f"{root}/{directory}", facts.mode_of(directory, is_executable=True))

    def _read(self, entries: Collection[Entry]) -> Iterator[bytes]:
        ids = "".join(f"{entry.blob}\n" for entry in entries).encode()
        stream, start = self._git.read("cat-file", "--batch=%(objectsize)", stdin=ids), 0
        for entry in entries:
            end = stream.index(b"\n", start)
            if not stream[start:end].isdigit():
                raise SeawallError(f"Git has lost the blob {entry.blob}")
            start = end + int(stream[start:end]) + 2
            yield stream[end + 1 : start - 1]


def _footprint(plan: Restoration) -> list[str]:
    """Paths to save as they are on disk, even if Git ignores them or thinks them unchanged."""
    paths = {*plan.entries, *plan.skipped, *plan.snapshot.facts.modes}
    return sorted(paths | set(plan.removed))


def _mode_of(facts: Facts, path: str, entry: Entry) -> int:
    return facts.mode_of(path, is_executable=entry.mode != _PLAIN)


def _mode_at(path: str) -> int | None:
    """Nothing for a link, or if nothing is there."""
    try:
        mode = os.lstat(path).st_mode
    except OSError:
        return None
    return None if stat.S_ISLNK(mode) else stat.S_IMODE(mode)


def _set_mode(path: str, mode: int) -> None:
    if _mode_at(path) not in (None, mode):
        os.chmod(path, mode)


def _check_out(git: GitRunner, snapshot: Snapshot, paths: Sequence[str], *options: str) -> None:
    """Write files as Git would, through its filters."""
    if paths:
        with TemporaryDirectory() as scratch:
            aside = git.at(git.root, index=f"{scratch}/index")
            aside.run("read-tree", snapshot.commit)
            arguments = ("--force", *options, "-z", "--stdin")
            aside.run("checkout-index", *arguments, stdin=join_fields(paths))


def _write(path: str, content: bytes, mode: int | None) -> None:
    """Replace whatever is there, never through a link. With no mode, it is a link itself."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.isdir(path) and not os.path.islink(path):
        for directory, _, _ in os.walk(path, topdown=False):
            os.rmdir(directory)
    draft = f"{os.path.dirname(path)}/.seawall-{os.urandom(4).hex()}"
    if mode is None:
        os.symlink(content, draft)
    else:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
        os.chmod(draft, mode)
    os.replace(draft, path)
