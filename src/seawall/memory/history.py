"""Versions of a project's memory files, in a Git repository of our own.

The host's directory holds credentials, so no repository is made there. The files are handed to Git
as data, where none of the user's filters, ignore rules or line-ending settings can alter them.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import quote
from seawall.git.project import Project
from seawall.git.runner import GitRunner
from seawall.memory import notes
from seawall.memory.places import history_repository, notes_lock
from seawall.system.dirs import Dirs
from seawall.system.files import make_private_dir, read_bytes

_BRANCH = "refs/heads/memory"
_SEAL = "Content: "
_PLAIN = ("--git-dir=.", "-c", "init.defaultRefFormat=files")


class Version(Struct, frozen=True):
    id: str
    time: int
    reason: str
    files: list[str]  # those that differ from the version before


class History:
    def __init__(
        self, directory: str, dirs: Dirs, project: Project, env: Mapping[str, str]
    ) -> None:
        self.directory = directory
        self._repository = history_repository(dirs, project)
        self._notes_lock = notes_lock(dirs, project)
        self._git = GitRunner(self._repository, env)

    def save(self, reason: str) -> bool:
        """Whether there was anything new."""
        notes.tidy(self.directory, self._notes_lock)
        with self._git.locked(f"{self._repository}.lock", on_wait=lambda: None):
            files = _files_in(self.directory)
            tip, _, message = self._log("-1", "--format=%H %b").partition(" ")
            content = b"".join(_as_command(name, data) for name, data in files.items())
            seal = _SEAL + blake2b(content, digest_size=12).hexdigest()
            if seal in message or not (files or tip):
                return False
            self._commit(tip, f"{reason}\n\n{seal}\n", content)
            return True

    def versions(self) -> list[Version]:
        """The newest first."""
        log = self._log("--root", "-z", "--name-only", "--no-renames", "--format=%x01%h %ct %s")
        versions = []
        for record in log.split("\x01")[1:]:
            head, *names = record.replace("\0\n", "\0", 1).split("\0")
            short, seconds, reason = head.split(" ", 2)
            versions.append(Version(short, int(seconds), reason, list(filter(None, names))))
        return versions

    def restore(self, wanted: str, only: Sequence[str] = ()) -> list[str]:
        """Bring files back as they were, having saved the present. Newer files stay."""
        ids = [v.id for v in self.versions() if wanted and v.id.startswith(wanted[: len(v.id)])]
        if len(ids) != 1:
            raise SeawallError(
                f"{quote(wanted)} is not one version. `seawall knowledge history` lists them."
            )
        listing = self._run("ls-tree", "-r", "-z", "--name-only", ids[0])
        names = os.fsdecode(listing).split("\0")[:-1]
        for name in set(only) - set(names):
            raise SeawallError(f"Version {ids[0]} has no file {quote(name)}.")
        for name in only or names:
            read_bytes(f"{self.directory}/{name}")  # what cannot be saved is not overwritten
        self.save(f"Before restoring {ids[0]}")
        for name in only or names:
            self._put(name, self._run("cat-file", "blob", f"{ids[0]}:{name}"))
        self.save(f"Restored {ids[0]}")
        return list(only or names)

    def _commit(self, parent: str, message: str, content: bytes) -> None:
        """If we are killed, Git goes on to the end, and holds the lock until then."""
        make_private_dir(self._repository)
        with suppress(FileNotFoundError):  # left by a Git that was killed too
            os.unlink(f"{self._repository}/{_BRANCH}.lock")
        if not parent:
            self._git.run_to_the_end(*_PLAIN, "init", "--quiet", "--bare", "--template=")
        commands = (
            f"commit {_BRANCH}\ncommitter Seawall <> {int(time.time())} +0000\n".encode(),
            _as_data(message.encode(errors="replace")),
            f"from {parent}\n".encode() if parent else b"",
            b"deleteall\n" + content,
        )
        self._git.run_to_the_end(*_PLAIN, "fast-import", "--quiet", stdin=b"".join(commands))

    def _put(self, name: str, content: bytes) -> None:
        notes.rewrite(f"{self.directory}/{name}", lambda _: content, self._notes_lock)

    def _log(self, *options: str) -> str:
        refs = (f"{self._repository}/{name}" for name in (_BRANCH, "packed-refs"))
        if not any(map(os.path.exists, refs)):
            return ""
        return os.fsdecode(self._run("log", "--no-show-signature", *options, _BRANCH))

    def _run(self, *arguments: str) -> bytes:
        return self._git.read(*_PLAIN, *arguments)


def _files_in(directory: str) -> dict[str, bytes]:
    """Markdown only: the directory can be set to one that holds much else."""
    files = {}
    for parent, directories, names in os.walk(directory):
        directories[:] = sorted(name for name in directories if name[0] != ".")
        for name in sorted(n for n in names if n.endswith(".md") and n[0] != "."):
            path = f"{parent}/{name}"
            with suppress(SeawallError):  # too large to be notes, or no file
                if (data := read_bytes(path)) is not None:
                    files[os.path.relpath(path, directory)] = data
    return files


def _as_command(name: str, data: bytes) -> bytes:
    quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'M 100644 inline "{quoted}"\n'.encode() + _as_data(data)


def _as_data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)
