"""Which agent waits for which."""

from graphlib import CycleError, TopologicalSorter

from seawall.waves.plan.errors import Place
from seawall.waves.plan.model import Manifest

# For each agent, those that it needs, and where the manifest says so.
Dependencies = dict[str, dict[str, Place]]


def dependencies_of(manifest: Manifest) -> Dependencies:
    """From the agents and the ownership table. Scaffolds come before all, so are left out."""
    found: Dependencies = {agent.id: {} for _, agent in manifest.agents()}
    for index, wave in enumerate(manifest.waves):
        for position, agent in enumerate(wave.agents):
            for n, needed in enumerate(map(_agent_in, agent.dependencies)):
                place = ("waves", index, "agents", position, "dependencies", n)
                found[agent.id].setdefault(needed, place)
    for index, row in enumerate(manifest.file_ownership):
        for n, needed in enumerate(map(_agent_in, row.depends_on)):
            # One of an agent's files may well depend on another of its own.
            if row.agent in found and needed != row.agent:
                found[row.agent].setdefault(needed, ("file_ownership", index, "depends_on", n))
    return {
        agent_id: {name: place for name, place in needs.items() if name.casefold() != "scaffold"}
        for agent_id, needs in found.items()
    }


def cycle_in(dependencies: Dependencies) -> list[str]:
    """A loop, in which each agent needs the next and the last is the first again; or nothing."""
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _agent_in(dependency: str) -> str:
    """A dependency is written `ID` or `ID:path`."""
    return dependency.partition(":")[0].strip()
