"""The states of a plan, and which may follow which."""

from enum import StrEnum

from seawall.waves.plan.errors import PlanError


class State(StrEnum):
    INTERVIEWING = "INTERVIEWING"
    SCOUT_PENDING = "SCOUT_PENDING"
    SCOUT_VALIDATING = "SCOUT_VALIDATING"
    REVIEWED = "REVIEWED"
    SCAFFOLD_PENDING = "SCAFFOLD_PENDING"
    WAVE_PENDING = "WAVE_PENDING"
    WAVE_EXECUTING = "WAVE_EXECUTING"
    WAVE_MERGING = "WAVE_MERGING"
    WAVE_VERIFIED = "WAVE_VERIFIED"
    BLOCKED = "BLOCKED"
    COMPLETE = "COMPLETE"
    NOT_SUITABLE = "NOT_SUITABLE"


_AFTER_SCOUTING = (State.SCOUT_VALIDATING, State.REVIEWED, State.NOT_SUITABLE, State.BLOCKED)
_INTO_A_WAVE = (State.WAVE_PENDING, State.WAVE_EXECUTING, State.BLOCKED)
_NEXT = {
    State.INTERVIEWING: (State.SCOUT_PENDING,),
    State.SCOUT_PENDING: _AFTER_SCOUTING,
    State.SCOUT_VALIDATING: _AFTER_SCOUTING,
    State.REVIEWED: (State.SCAFFOLD_PENDING, *_INTO_A_WAVE, State.COMPLETE),
    State.SCAFFOLD_PENDING: _INTO_A_WAVE,
    State.WAVE_PENDING: (State.WAVE_EXECUTING, State.BLOCKED),
    State.WAVE_EXECUTING: (State.WAVE_MERGING, State.WAVE_VERIFIED, State.COMPLETE, State.BLOCKED),
    State.WAVE_MERGING: (State.WAVE_VERIFIED, State.BLOCKED),
    State.WAVE_VERIFIED: (*_INTO_A_WAVE, State.COMPLETE),
    State.BLOCKED: tuple(s for s in State if s not in (State.INTERVIEWING, State.BLOCKED)),
    State.COMPLETE: (),
    State.NOT_SUITABLE: (),
}


def state_named(name: str) -> State:
    """The state that a manifest means. One that we do not know needs a person: it is BLOCKED."""
    return State.__members__.get(name.removeprefix("SAW:") or State.SCOUT_PENDING, State.BLOCKED)


def check_transition(current: State, wanted: State) -> None:
    if wanted in _NEXT[current]:
        return
    allowed = ", ".join(_NEXT[current])
    raise PlanError(
        f"A plan cannot go from {current} to {wanted}.",
        f"Choose one of {allowed}." if allowed else f"{current} is final: start a new plan.",
    )
