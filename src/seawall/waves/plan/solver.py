"""Which wave each agent belongs in.

An agent follows those that it depends on, and those before it that own any of its files. An
integration wave stays behind all that came before it, and ahead of all that came after.
"""

from collections.abc import Iterator, Mapping

from seawall.core.text import quote
from seawall.waves.plan.dependencies import Dependencies, cycle_in, dependencies_of
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.model import Manifest, Wave
from seawall.waves.plan.ownership import enclosing_keys, rows_of


def earliest_waves(manifest: Manifest) -> dict[str, int]:
    """As early as each agent can go. Waves that have started stay as they are."""
    started = max((w.number for w in manifest.waves if _has_started(manifest, w)), default=0)
    floors = {agent.id: min(wave.number, started + 1) for wave, agent in manifest.agents()}
    waves = place_agents(manifest, floors if started else dict.fromkeys(floors, 1))
    for wave, agent in manifest.agents():
        if 0 < wave.number <= started:
            waves[agent.id] = wave.number
    return waves


def place_agents(manifest: Manifest, floors: Mapping[str, int]) -> dict[str, int]:
    """The first wave, from its floor on, in which each agent can run."""
    dependencies = _checked(manifest)
    wave_of = {agent.id: wave for wave, agent in manifest.agents()}
    placed: dict[str, int] = {}
    owned: dict[tuple[str, str], int] = {}  # the last wave to own this very path
    owned_below: dict[tuple[str, str], int] = {}  # the last to own it or anything beneath it
    for agent_id in _in_order(dependencies):
        wave = wave_of[agent_id]
        paths = [
            [(row.repo, key) for key in enclosing_keys(row.file)]
            for row in rows_of(manifest, agent_id)
        ]
        after = [placed[needed] for needed in dependencies[agent_id]]
        after += [number for other, number in placed.items() if _is_apart(wave, wave_of[other])]
        after += [owned_below.get(keys[0], 0) for keys in paths]
        after += [owned.get(key, 0) for keys in paths for key in keys]
        number = placed[agent_id] = max(floors[agent_id], max(after, default=0) + 1)
        for keys in paths:
            owned[keys[0]] = number
            owned_below |= {key: max(number, owned_below.get(key, 0)) for key in keys}
    return placed


def _checked(manifest: Manifest) -> Dependencies:
    dependencies = dependencies_of(manifest)
    if len(dependencies) < len(list(manifest.agents())):
        raise PlanError("Two agents have the same id.", "Give each agent its own.")
    for agent_id, needs in dependencies.items():
        for unknown in needs.keys() - dependencies.keys():
            raise PlanError(
                f"Agent {agent_id} depends on {quote(unknown)}, which is not an agent.",
                "Correct or remove that dependency.",
            )
    if cycle := cycle_in(dependencies):
        raise PlanError(
            f"Dependencies form a loop: {' needs '.join(cycle)}.",
            "Put what they share in a scaffold, or give the work to one agent.",
        )
    return dependencies


def _in_order(dependencies: Dependencies) -> Iterator[str]:
    """The plan's own order, except that an agent comes after those that it needs."""
    waiting = dict(dependencies)
    while waiting:
        ready = next(name for name, needs in waiting.items() if waiting.keys().isdisjoint(needs))
        del waiting[ready]
        yield ready


def _is_apart(one: Wave, other: Wave) -> bool:
    return one is not other and "integration" in (one.type, other.type)


def _has_started(manifest: Manifest, wave: Wave) -> bool:
    return bool(wave.base_commit) or any(a.id in manifest.completion_reports for a in wave.agents)
