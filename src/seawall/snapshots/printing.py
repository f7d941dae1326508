"""The content of one saved file."""

from collections.abc import Iterator, Sequence

from seawall.core.errors import SeawallError
from seawall.snapshots import catalogue, chunks
from seawall.snapshots.checkouts import moved
from seawall.snapshots.model import Snapshot, Version
from seawall.snapshots.planning import Planner
from seawall.snapshots.workspace import Workspace


def content_of(
    workspace: Workspace, snapshot: Snapshot | None, paths: Sequence[str], *, of_last_call: bool
) -> Iterator[bytes]:
    """With no snapshot, of the version that a restore would bring back, or else of the only one."""
    if len(paths) != 1:
        raise SeawallError("--print takes one PATH.")
    (path,), name = paths, workspace.shown(paths[0])
    if of_last_call:
        snapshot = Planner(workspace, paths, exact=False).of_last_call().snapshot
    version = _in(workspace, snapshot, path) if snapshot else _latest(workspace, path)
    if version is None:
        holder = f"Snapshot {snapshot.id} does not hold" if snapshot else "No snapshot holds"
        raise SeawallError(f"{holder} {name}.")
    if version.is_directory or version.unsaved:
        raise SeawallError(
            f"{name} has no copy to print: {version.unsaved or 'it is a directory'}."
        )
    try:
        yield from chunks.read(workspace.database, version)
    except SeawallError as error:
        raise SeawallError(f"{name} cannot be printed: {error}.") from error


def _in(workspace: Workspace, snapshot: Snapshot, path: str) -> Version | None:
    held = catalogue.held_by(workspace.database, snapshot)
    there = moved(path, workspace.root, snapshot.checkout) if workspace.adopts(snapshot) else path
    return held.get(there) or held.get(path)


def _latest(workspace: Workspace, path: str) -> Version | None:
    past = catalogue.versions_of(workspace.database, path, "1 ORDER BY born DESC")
    now = workspace.present([path]).get(path) if past else None
    return next((version for version in past if not version.equals(now)), now)
