"""Taking a snapshot: one `git status` and, if anything has changed, one `git fast-import`.

fast-import needs no index, so a merge or another Git's lock is not in its way, and it applies no
filter or line-ending conversion, so the bytes that it keeps are those on disk.
"""

import hashlib
import marshal
import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from seawall.git.history import resolve
from seawall.git.repository import Repository
from seawall.git.runner import GitRunner
from seawall.git.snapshots.catalogue import (
    SNAPSHOTS,
    VERSION,
    Facts,
    Snapshot,
    forget_expired,
    ref_of,
    series_of,
)
from seawall.git.snapshots.survey import Limits, Survey, list_index, survey
from seawall.system.files import Stamp, peek_text, stamp
from seawall.system.locks import locked

_SECOND = 10**9
_CLOCK_GRAIN = 2 * _SECOND  # a file this fresh can change again and keep its timestamps
_SWEEP_EVERY = 10  # snapshots
_SWEEP_AFTER = 3600 * _SECOND
_IMPORT = ("-c", "core.fsync=none", "fast-import", "--quiet", "--done")


class _Memo(Struct):
    """What the last snapshot learnt. Losing it costs only time."""

    commit: str = ""
    nanoseconds: int = 0
    digest: str = ""  # of all that the snapshot holds
    blobs: dict[str, tuple[Stamp, str]] = {}
    index: Stamp = None
    listing: str = ""  # of that index
    swept: int = 0
    since_sweep: int = 0


class Photographer:
    """Takes the snapshots of one checkout."""

    def __init__(
        self, repository: Repository, env: Mapping[str, str], limits: Limits, seconds: float = 600
    ) -> None:
        self.repository = repository
        self.git = GitRunner(repository.root, env, seconds)
        self.series = series_of(repository)
        self._limits = limits
        self._memo_file = f"{repository.git_dir}/seawall/snapshot-{VERSION}"

    def take(self, before: str, text: str, also: Collection[str] = ()) -> Snapshot:
        """A snapshot of the present state: the last one, if nothing has changed since."""
        with locked(f"{self._memo_file}.lock"):
            memo = self._recall()
            present = self._look(memo, also)
            facts = present.facts(before, text)
            digest = present.digest()
            if digest != memo.digest:
                memo.nanoseconds = max(time.time_ns(), memo.nanoseconds + 1)
                ref = ref_of(self.series, memo.nanoseconds)
                memo.commit, memo.digest = self._import(present.orders(ref, facts)), digest
                self._sweep(memo)
            memo.blobs = present.blobs
            self._remember(memo)
        return Snapshot(self.series, memo.nanoseconds, memo.commit, facts)

    def glance(self, also: Collection[str] = ()) -> Snapshot:
        """The present state as a commit that nothing keeps, to compare with."""
        with locked(f"{self._memo_file}.lock"):
            present = self._look(self._recall(), also)
            facts, ref = present.facts("restore", ""), f"{SNAPSHOTS}unkept"
            unset = f"reset {ref}\n\n".encode()
            commit = self._import([*present.orders(ref, facts), unset])
        return Snapshot(self.series, time.time_ns(), commit, facts)

    def _look(self, memo: _Memo, also: Collection[str]) -> "_Present":
        if (index := stamp(f"{self.repository.git_dir}/index")) != memo.index:
            memo.index, memo.listing = index, list_index(self.git)
        found = survey(self.git, self._limits, memo.listing, also)
        return _Present(self.repository, found, memo.blobs)

    def _import(self, orders: Iterable[bytes]) -> str:
        return self.git.run(*_IMPORT, stdin=b"".join([*orders, b"done\n"]))

    def _sweep(self, memo: _Memo) -> None:
        memo.since_sweep += 1
        if memo.since_sweep < _SWEEP_EVERY and memo.nanoseconds - memo.swept < _SWEEP_AFTER:
            return
        memo.swept, memo.since_sweep = memo.nanoseconds, 0
        before = memo.nanoseconds - int(self._limits.days * 86_400 * _SECOND)
        forget_expired(self.git, self.repository, self._limits.keep, before)

    def _recall(self) -> _Memo:
        try:
            with open(self._memo_file, "rb") as file:
                memo = msgspec.convert(marshal.loads(file.read()), _Memo)
        except (OSError, EOFError, ValueError, TypeError):
            return _Memo()
        # Without its ref, Git may have collected the blobs.
        ref = ref_of(self.series, memo.nanoseconds)
        is_kept = os.path.exists(f"{self.repository.common_dir}/{ref}") or resolve(self.git, ref)
        return memo if is_kept else _Memo()

    def _remember(self, memo: _Memo) -> None:
        # Not synced, and in marshal's format, which takes any file name. A torn one is no memo.
        with suppress(OSError), open(self._memo_file, "wb") as file:
            file.write(marshal.dumps(msgspec.structs.asdict(memo)))


class _Present:
    """The files of a survey. Only those that the last snapshot does not hold are read."""

    def __init__(
        self, repository: Repository, found: Survey, known: Mapping[str, tuple[Stamp, str]]
    ) -> None:
        self.blobs: dict[str, tuple[Stamp, str]] = {}
        self._root = repository.root
        self._found = found
        self._unsaved: dict[str, bytes] = {}
        config = "" if found.head else peek_text(f"{repository.common_dir}/config")
        is_sha256 = len(found.head) == 64 or re.search(r"(?i)objectformat\s*=\s*sha256", config)
        self._hash = hashlib.sha256 if is_sha256 else hashlib.sha1
        settled = time.time_ns() - _CLOCK_GRAIN
        for path, status in list(found.files.items()):
            mark = status.st_ino, status.st_size, status.st_ctime_ns
            last_mark, blob = known.get(path, (None, ""))
            if blob := blob if mark == last_mark else self._read(path, saved=blob):
                self.blobs[path] = mark if status.st_ctime_ns < settled else None, blob

    def facts(self, before: str, text: str) -> Facts:
        found = self._found
        return Facts(
            version=VERSION,
            checkout=self._root,
            branch=found.branch,
            before=before,
            text=text,
            modes={path: stat.S_IMODE(status.st_mode) for path, status in found.files.items()},
            umask=found.umask,
            permissions=found.permissions,
            empty=found.empty,
            left_out=found.left_out,
        )

    def digest(self) -> str:
        found = self._found
        files = sorted((p, s.st_mode, self.blobs[p][1]) for p, s in found.files.items())
        layout = (found.umask, sorted(found.permissions.items()), found.empty)
        state = (found.head, files, sorted(found.absent), sorted(found.left_out), layout)
        return hashlib.blake2b(repr(state).encode(), digest_size=16).hexdigest()

    def orders(self, ref: str, facts: Facts) -> Iterator[bytes]:
        """What tells fast-import to make the commit, and to print its id."""
        found = self._found
        yield os.fsencode(f"commit {ref}\nmark :1\n")
        yield b"committer Seawall <seawall@localhost> %d +0000\n" % time.time()
        yield _data(facts.as_message())
        if found.head:
            yield f"from {found.head}\n".encode()
        for path in (*found.absent, *found.left_out):
            yield b"D %s\n" % _quoted(path)
        for path, status in found.files.items():
            content = self._unsaved.get(path)
            blob = self.blobs[path][1].encode() if content is None else b"inline"
            yield b"M %s %s %s\n" % (_git_mode(status.st_mode), blob, _quoted(path))
            if content is not None:
                yield _data(content)
        yield b"\nget-mark :1\n"

    def _read(self, path: str, saved: str) -> str:
        """The id of the file's blob. Nothing, if the file cannot be had after all."""
        found, full = self._found, f"{self._root}/{path}"
        try:
            if stat.S_ISLNK(found.files[path].st_mode):
                content = os.readlink(os.fsencode(full))
            else:
                with open(full, "rb") as file:
                    content = file.read()
        except OSError as error:
            del found.files[path]
            found.left_out[path] = (error.strerror or "unreadable").lower()
            return ""
        blob = self._hash(b"blob %d\0%s" % (len(content), content)).hexdigest()
        if blob != saved:
            self._unsaved[path] = content
        return blob


def _git_mode(mode: int) -> bytes:
    return b"120000" if stat.S_ISLNK(mode) else b"100755" if mode & stat.S_IXUSR else b"100644"


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return os.fsencode(f'"{escaped}"')
