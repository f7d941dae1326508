"""The stored form of a snapshot, and finding and forgetting snapshots.

A snapshot is a commit on the HEAD of its time. Its message is a subject and then `Facts` as JSON.
"""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec
from msgspec import Struct

from seawall.core.text import printable, shorten
from seawall.git.repository import Repository
from seawall.git.runner import GitRunner
from seawall.system.versions import NewerFormatError, refuse_newer

SNAPSHOTS = "refs/seawall/snapshots/"
VERSION = 1

_BODY = "%(contents:body)"
_MAIN = "main"
_LINKED = "worktree-"
_MOST_AT_ONCE = 2_000  # refs on one command line


class Facts(Struct, frozen=True, kw_only=True):
    version: int
    checkout: str = ""
    branch: str = ""
    before: str = ""  # "prompt", "command" or "restore"
    text: str = ""  # the prompt or the command
    modes: dict[str, int] = {}  # the files kept byte for byte; the others are as in HEAD
    umask: int = 0o022  # gives the permissions of those others, and of directories
    permissions: dict[str, int] = {}  # where it does not
    empty: list[str] = []  # directories
    left_out: dict[str, str] = {}  # path, and why

    def mode_of(self, path: str, *, is_executable: bool) -> int:
        """The permissions of a file or directory, given what a tree says of it."""
        usual = (0o777 if is_executable else 0o666) & ~self.umask
        return self.modes.get(path, self.permissions.get(path, usual))

    def as_message(self) -> bytes:
        subject = printable(shorten(f"Snapshot before {self.before}: {self.text}", 72))
        # msgspec would refuse a file name that is not UTF-8.
        return f"{subject}\n\n{json.dumps(msgspec.structs.asdict(self))}\n".encode()


class Snapshot(Struct, frozen=True):
    series: str
    nanoseconds: int
    commit: str
    facts: Facts

    @property
    def id(self) -> str:
        return self.commit[:10]


def series_of(repository: Repository) -> str:
    """Each worktree has a series of its own, which outlives it."""
    is_linked = repository.git_dir != repository.common_dir
    return _LINKED + os.path.basename(repository.git_dir) if is_linked else _MAIN


def ref_of(series: str, nanoseconds: int) -> str:
    return f"{SNAPSHOTS}{series}/{nanoseconds}"


def list_snapshots(git: GitRunner) -> list[Snapshot]:
    """Those of all worktrees, newest first."""
    found = [
        Snapshot(series, nanoseconds, commit, facts)
        for series, nanoseconds, commit, body in _refs(git, _BODY)
        if (facts := _facts_in(body, commit))
    ]
    return sorted(found, key=lambda snapshot: -snapshot.nanoseconds)


def forget_expired(git: GitRunner, repository: Repository, keep: int, before: int) -> None:
    """But for those of a newer Seawall. If Git refuses, they go the next time."""
    if expired := list(_expired_refs(git, repository, keep, before)):
        orders = "".join(
            f"delete {ref_of(series, nanoseconds)}\n"
            for series, nanoseconds, commit, body in _refs(git, _BODY, expired[:_MOST_AT_ONCE])
            if not _is_newer(body, commit)
        )
        git.attempt("update-ref", "--stdin", stdin=os.fsencode(orders))


def _expired_refs(git: GitRunner, repository: Repository, keep: int, before: int) -> Iterator[str]:
    """Those past the count in their series, or replaced before that time, in nanoseconds.

    A snapshot ages from when the next was taken: until then it was the present state.
    """
    newest_first = sorted(_refs(git), reverse=True)
    for series, refs in groupby(newest_first, key=lambda ref: ref[0]):
        times = [nanoseconds for _, nanoseconds, *_ in refs]
        git_dir = f"{repository.common_dir}/worktrees/{series.removeprefix(_LINKED)}"
        is_live = series == _MAIN or os.path.isdir(git_dir)
        replaced = [before if is_live else times[0], *times]
        for place, nanoseconds in enumerate(times):
            if place >= keep or replaced[place] < before:
                yield ref_of(series, nanoseconds)


def _refs(
    git: GitRunner, detail: str = "", among: Sequence[str] = (SNAPSHOTS,)
) -> Iterator[tuple[str, int, str, str]]:
    shape = f"--format=%(refname:lstrip=3) %(objectname) {detail}%00"
    for entry in git.run("for-each-ref", shape, *among).split("\0")[:-1]:
        name, commit, rest = entry.lstrip("\n").split(" ", 2)
        series, _, time = name.partition("/")
        if time.isascii() and time.isdigit():
            yield series, int(time), commit, rest


def _is_newer(body: str, commit: str) -> bool:
    try:
        _facts_in(body, commit)
    except NewerFormatError:
        return True
    return False


def _facts_in(body: str, commit: str) -> Facts | None:
    try:
        fields = json.loads(body)
        refuse_newer(fields["version"], VERSION, f"Snapshot {commit[:10]}")
        return msgspec.convert(fields, Facts)
    except (ValueError, LookupError, TypeError):  # somebody else's ref
        return None
