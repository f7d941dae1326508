"""What a call would take that has no copy, and what one has taken that Git cannot bring back."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from seawall.core.errors import SeawallError
from seawall.git.repository import find_repository
from seawall.snapshots import catalogue, chunks
from seawall.snapshots.database import Database
from seawall.snapshots.model import Snapshot, Version, outermost, root_of

_GIT_SECONDS = 3


def left_out(database: Database, scope: Iterable[str]) -> dict[str, str]:
    """The paths that have no copy at present, and why."""
    roots = set(scope)
    found = catalogue.versions(database, f"{catalogue.LIVE} AND unsaved != x''")
    return {v.path: v.unsaved for v in found if v.is_left_out and root_of(v.path, roots)}


def beyond_git(paths: Collection[str], root: str, env: Mapping[str, str]) -> list[str]:
    """Those whose present bytes are not in the index of the checkout."""

    def content(path: str) -> tuple[int, Iterator[bytes]]:
        return os.path.getsize(path), _pieces(path)

    return _not_in_index(paths, content, root, env)


def removed_for_good(database: Database, call: Snapshot, env: Mapping[str, str]) -> list[Version]:
    """The outermost paths that the call removed, and that hold a file which only we have."""
    gone = {p: v for p, v in catalogue.ended_by(database, call).items() if v.vanished}
    if not gone:
        return []
    moved = {version.chunks for version in catalogue.made_by(database, call).values()}
    files = [
        path
        for path, version in gone.items()
        if ((version.chunks not in moved and version.chunks) or version.is_left_out)
        and (not version.in_git or path.endswith("/.git/HEAD"))
    ]
    lost = _not_in_index(
        files, lambda path: (gone[path].size, chunks.read(database, gone[path])), call.checkout, env
    )
    tops = set(outermost(gone))
    return [gone[top] for top in sorted({root_of(path, tops) for path in lost})]


def _not_in_index(
    paths: Collection[str],
    content: Callable[[str], tuple[int, Iterable[bytes]]],
    root: str,
    env: Mapping[str, str],
) -> list[str]:
    if not (paths and find_repository(root)):
        return list(paths)
    from seawall.git.inventory import Inventory, is_blob

    blobs, held = Inventory(root, env, _GIT_SECONDS).blobs(), set()
    for path in blobs.keys() & paths:
        with suppress(OSError, SeawallError):
            held |= {path} if is_blob(blobs[path], *content(path)) else set()
    return [path for path in paths if path not in held]


def _pieces(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from iter(lambda: file.read(2**20), b"")
