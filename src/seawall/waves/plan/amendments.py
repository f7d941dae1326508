"""Changes to a plan that is under way. What only Git knows is for the caller to check."""

from collections.abc import Mapping

from msgspec import Struct

from seawall.waves.plan.editor import Draft
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.model import Manifest
from seawall.waves.plan.reader import Plan
from seawall.waves.plan.solver import earliest_waves, place_agents
from seawall.waves.plan.states import State, check_transition, state_named


class Move(Struct, frozen=True):
    agent: str
    from_wave: int
    to_wave: int


def require_open(plan: Plan) -> None:
    if plan.state == State.COMPLETE or plan.manifest.completion_date:
        raise PlanError(f"{plan.path} is complete.", "Write a new plan for further work.")


def change_state(draft: Draft, wanted: State) -> State:
    """Returns the state that was written before, which need not be COMPLETE in the archive."""
    previous = state_named(draft.manifest.state)
    check_transition(previous, wanted)
    draft.set(("state",), wanted)
    return previous


def add_wave(draft: Draft) -> int:
    """Append a wave with no agents yet, and give its number."""
    require_open(draft.plan)
    number = max((wave.number for wave in draft.manifest.waves), default=0) + 1
    draft.append(("waves",), {"number": number, "agents": []})
    return number


def set_task(draft: Draft, agent_id: str, task: str) -> None:
    require_open(draft.plan)
    if not task.strip():
        raise PlanError("The new task is empty.", "Give the agent's whole task.")
    draft.set((*draft.manifest.place_of_agent(agent_id), "task"), task)


def redirect(draft: Draft, agent_id: str, wave: int, task: str) -> None:
    """Give an agent a new task. Its report was about the old one, so it goes."""
    require_open(draft.plan)
    draft.manifest.agent(agent_id, wave)
    if draft.manifest.is_reported_complete(agent_id):
        raise PlanError(
            f"Agent {agent_id} has committed its work and reported complete.",
            "Put the further work in a new wave: `polywave-tools amend-impl --add-wave`.",
        )
    set_task(draft, agent_id, task)
    draft.remove(("completion_reports", agent_id))


def defer(draft: Draft, agent_id: str) -> list[Move]:
    """Move an agent to the next wave, and further back all that must come after it."""
    require_open(draft.plan)
    manifest = draft.manifest
    wave, _ = manifest.agent(agent_id)
    if len(wave.agents) == 1:
        raise PlanError(
            f"Agent {agent_id} is all of wave {wave.number}, so nothing could land without it.",
            "Run the agent again, or change its task with `polywave-tools amend-impl`.",
        )
    floors = {agent.id: each.number for each, agent in manifest.agents()}
    return _rearrange(draft, place_agents(manifest, floors | {agent_id: wave.number + 1}))


def solve(draft: Draft) -> list[Move]:
    """Put each agent in the first wave that it can run in."""
    require_open(draft.plan)
    return _rearrange(draft, earliest_waves(draft.manifest))


def moves_to(manifest: Manifest, wanted: Mapping[str, int]) -> list[Move]:
    return [
        Move(agent.id, wave.number, wanted[agent.id])
        for wave, agent in manifest.agents()
        if wanted[agent.id] != wave.number
    ]


def _rearrange(draft: Draft, wanted: Mapping[str, int]) -> list[Move]:
    before = draft.manifest
    if [wave.number for wave in before.waves] != list(range(1, len(before.waves) + 1)):
        raise PlanError("The waves are not numbered 1, 2, 3... in order.", "Number them so.")
    if not (moves := moves_to(before, wanted)):
        return []
    last = max(wanted.values())
    for _ in range(len(before.waves), last):
        add_wave(draft)
    for move in moves:
        _move(draft, move)
    for index in reversed(range(last, len(before.waves))):
        draft.remove(("waves", index))
    for index, wave in enumerate(draft.manifest.waves):
        if wave.agents and (kind := before.agent(wave.agents[0].id)[0].type) != wave.type:
            draft.set(("waves", index, "type"), kind)
    return moves


def _move(draft: Draft, move: Move) -> None:
    manifest = draft.manifest
    draft.move(manifest.place_of_agent(move.agent), ("waves", move.to_wave - 1, "agents"))
    if move.agent in (order := manifest.wave(move.from_wave).agent_launch_order):
        draft.remove(("waves", move.from_wave - 1, "agent_launch_order", order.index(move.agent)))
    if manifest.wave(move.to_wave).agent_launch_order:
        draft.append(("waves", move.to_wave - 1, "agent_launch_order"), move.agent)
    for section in ("file_ownership", "wiring"):
        for index, row in enumerate(getattr(manifest, section)):
            if row.agent == move.agent:
                draft.set((section, index, "wave"), move.to_wave)
    # These name the old wave. The rest of the report is what the next attempt starts from.
    for key in ("branch", "worktree"):
        draft.remove(("completion_reports", move.agent, key))
