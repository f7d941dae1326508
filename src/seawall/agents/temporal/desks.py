"""The run's side of an attempt: what is sent of an agent's place here, and how it comes back."""

import os
from hashlib import sha256
from typing import Protocol

from msgspec.structs import replace

from seawall.agents.runners.runner import Assignment
from seawall.agents.temporal.messages import Draft, from_letter
from seawall.git.parcels import (
    Contents,
    Parcel,
    committed_contents,
    contents_if_clean,
    contents_of,
    refill,
)
from seawall.system.files import read_text, rewrite_text
from seawall.waves.errands import ERRAND_WAVE
from seawall.waves.plan.editor import holding
from seawall.waves.plan.model import Report
from seawall.waves.plan.reports import record_report
from seawall.waves.record import WaveRecord
from seawall.waves.site import Site


class Desk(Protocol):
    name: str
    record: WaveRecord | None

    def look(self) -> tuple[Contents, str]:
        """What to send, and a mark that changes when what would be overwritten does."""

    def adopt(self, parcel: Parcel, mark: str) -> bool:
        """Unless the desk has changed since it had that mark, and not to what the parcel holds."""

    def file(self, report: Report) -> None: ...


def desk_for(site: Site, assignment: Assignment) -> Desk:
    for record in site.records.in_repository():
        for seat in record.seats:
            if seat.worktree == assignment.directory:
                return _SeatDesk(site, replace(record.within(seat.repo), seats=(seat,)))
    return _PlanDesk(site, assignment)


class _SeatDesk:
    """The agent's worktree here follows the worker's, and is then judged like any other."""

    record: WaveRecord | None

    def __init__(self, site: Site, record: WaveRecord) -> None:
        (self._seat,) = record.seats
        self.name = f"{record.slug}-wave{record.wave}-{self._seat.agent}"
        self.record = self._record = record
        self._git = site.git.at(self._seat.worktree)

    def look(self) -> tuple[Contents, str]:
        git, owned = self._git, self._seat.files
        contents = contents_if_clean(git, owned) or contents_of(git, owned)
        return contents, contents.mark

    def adopt(self, parcel: Parcel, mark: str) -> bool:
        return refill(self._git, parcel.contents, mark, self._seat.files)

    def file(self, report: Report) -> None:
        seat = self._seat
        if self._record.wave != ERRAND_WAVE:
            here = replace(report, branch=seat.branch, worktree=report.worktree and seat.worktree)
            record_report(self._record.manifest, seat.agent, here)


class _PlanDesk:
    """The scout and the critic read what is committed. Only the plan comes back."""

    record: WaveRecord | None = None

    def __init__(self, site: Site, assignment: Assignment) -> None:
        self.name = str(assignment.role)
        self._git = site.git
        self._path = assignment.manifest

    def look(self) -> tuple[Contents, str]:
        return committed_contents(self._git), _mark(read_text(self._path))

    def adopt(self, parcel: Parcel, mark: str) -> bool:
        plan = from_letter(parcel.letter, Draft).plan
        if _mark(read_text(self._path)) not in (mark, _mark(plan)):
            return False
        if plan is not None:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with holding(self._path):
                rewrite_text(self._path, plan)
        return True

    def file(self, report: Report) -> None:
        """They write none."""


def _mark(plan: str | None) -> str:
    return sha256(repr(plan).encode()).hexdigest()
