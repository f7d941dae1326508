"""Waves as the journal tells of them: their agents, files, gates, time and cost."""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct, field

from seawall.notifications.milestones import ATTEMPT_ENDED, WAVE_PREPARED, WAVE_UNDONE
from seawall.notifications.targets import Topic
from seawall.reports.wording import epoch_seconds
from seawall.store.journal import AGENT_COMPLETED, Entry

_STATES = {
    WAVE_PREPARED: "running",
    Topic.WAVE_LANDED: "landed",
    Topic.WAVE_BLOCKED: "blocked",
    WAVE_UNDONE: "undone",
}
WAVE_EVENTS = (*_STATES, ATTEMPT_ENDED, AGENT_COMPLETED)


class Gate(Struct, frozen=True):
    type: str
    command: str
    result: str


class Worker(Struct):
    id: str
    role: str = ""
    files: list[str] = field(default_factory=list)
    status: str = ""  # empty until it has ended
    spans: list[tuple[float, float]] = field(default_factory=list)  # one for each attempt
    ended: float = 0.0
    cost_usd: float = 0.0
    is_cost_estimated: bool = False


class Wave(Struct):
    number: int  # 0 for the scout, the critic and errands
    state: str = "running"
    target: str = ""
    commit: str = ""
    reason: str = ""
    began: float = 0.0
    last: float = 0.0
    workers: dict[str, Worker] = field(default_factory=dict)
    gates: list[Gate] = field(default_factory=list)

    @property
    def cost_usd(self) -> float:
        return sum(worker.cost_usd for worker in self.workers.values())

    def spans_of(self, worker: Worker) -> list[tuple[float, float]]:
        """Only `seawall run` times its agents. Any other is taken to begin with the wave."""
        return worker.spans or ([(self.began, worker.ended)] if worker.ended else [])

    def seconds_of(self, worker: Worker) -> float:
        return sum(end - start for start, end in self.spans_of(worker))


class Plan(Struct):
    slug: str
    project: str
    last: float = 0.0
    waves: dict[int, Wave] = field(default_factory=dict)


class _Details(Struct):
    plan: str
    wave: int
    slug: str = ""
    id: str = ""
    role: str = ""
    status: str = ""
    target: str = ""
    commit: str = ""
    reason: str = ""
    seconds: float = 0.0
    cost_usd: float = 0.0
    is_cost_estimated: bool = False
    agents: list[Worker] = field(default_factory=list)
    gates: list[Gate] = field(default_factory=list)


class Plans:
    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}

    def newest_first(self) -> list[Plan]:
        named = (plan for plan in self._plans.values() if plan.slug)
        return sorted(named, key=lambda plan: -plan.last)

    def add(self, entry: Entry) -> None:
        with suppress(msgspec.ValidationError):
            self._add(entry, msgspec.convert(entry.details, _Details))

    def _add(self, entry: Entry, told: _Details) -> None:
        folder, name = os.path.split(told.plan)
        key = f"{folder.removesuffix('/complete')}/{name}"  # a closed plan is moved there
        plan = self._plans.setdefault(key, Plan("", ""))
        now = plan.last = epoch_seconds(entry.time)
        if told.slug:
            plan.slug, plan.project = told.slug, entry.project
        wave = plan.waves.setdefault(told.wave, Wave(told.wave, began=now - told.seconds))
        if entry.event == WAVE_PREPARED and wave.state in ("undone", "landed"):
            wave = plan.waves[told.wave] = Wave(told.wave, began=now)
        wave.last = wave.last if entry.event == WAVE_UNDONE else now
        if entry.event in _STATES:
            _advance(wave, _STATES[entry.event], told)
        elif told.id or entry.event == ATTEMPT_ENDED:
            worker = wave.workers.setdefault(told.id, Worker(told.id, told.role))
            worker.status, worker.ended = told.status or "stopped", now
            if entry.event == ATTEMPT_ENDED:
                worker.spans.append((now - told.seconds, now))
                worker.cost_usd += told.cost_usd
                worker.is_cost_estimated |= told.is_cost_estimated


def _advance(wave: Wave, state: str, told: _Details) -> None:
    wave.state, wave.reason, wave.commit = state, told.reason, told.commit
    wave.target, wave.gates = told.target or wave.target, told.gates or wave.gates
    if told.agents:
        earlier = wave.workers
        wave.workers = {seat.id: earlier.get(seat.id, seat) for seat in told.agents}
        for seat in told.agents:
            wave.workers[seat.id].files = seat.files
    for worker in wave.workers.values() if state == "landed" else ():
        worker.status = "complete"
