"""Marking a plan complete and moving it to the archive, and the way back."""

import datetime
import os

from msgspec import Struct

from seawall.core.text import quote
from seawall.waves.plan.editor import editing, holding
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.locating import archived_path
from seawall.waves.plan.reader import ARCHIVE
from seawall.waves.plan.states import State


class Archived(Struct, frozen=True):
    path: str
    date: str


def archive(path: str, date: str = "") -> Archived:
    """Doing it again finishes an interrupted run, and keeps the first date."""
    date = date and checked_date(date)
    destination = archived_path(path)
    require_free(path, destination)
    with editing(path) as draft:
        date = date or draft.manifest.completion_date or today()
        draft.set(("state",), State.COMPLETE)
        draft.set(("completion_date",), date)
        if draft.manifest.merge_state == "in_progress":
            draft.set(("merge_state",), "completed")
    move_manifest(path, destination)
    return Archived(destination, date)


def reopen(path: str) -> str:
    """Take a plan out of the archive, to wait for its next wave. Returns where it is now."""
    directory, name = os.path.split(path)
    is_archived = os.path.basename(directory) == ARCHIVE
    destination = os.path.join(os.path.dirname(directory), name) if is_archived else path
    require_free(path, destination)
    with editing(path) as draft:
        draft.set(("state",), State.WAVE_PENDING)
        draft.remove(("completion_date",))
    move_manifest(path, destination)
    return destination


def checked_date(text: str) -> str:
    try:
        return datetime.datetime.strptime(text, "%Y-%m-%d").date().isoformat()
    except ValueError:
        raise PlanError(f"{quote(text)} is not a date.", "Write it as YYYY-MM-DD.") from None


def today() -> str:
    return datetime.date.today().isoformat()


def require_free(path: str, destination: str) -> None:
    if destination != path and os.path.lexists(destination):
        raise PlanError(f"{destination} is another plan.", "Rename one of the two files.")


def move_manifest(path: str, destination: str) -> None:
    with holding(path):
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        os.rename(path, destination)
