"""Types that two agents of one wave need, and that neither could see in its own worktree."""

import re
from collections.abc import Iterator

from msgspec import Struct

from seawall.core.text import some_of
from seawall.waves.analysis.languages import Code, bare_name, words_in
from seawall.waves.analysis.sources import Sources
from seawall.waves.plan.model import Agent, Manifest, Wave
from seawall.waves.plan.ownership import owns

# In code or in prose. The capital tells a name from the next word of a sentence.
_TYPE = re.compile(r"\b(?:(?:data)?class|struct|interface|enum|trait|type)[ \t]+`?([A-Z]\w*)")


class SharedType(Struct, frozen=True):
    type_name: str
    wave: int
    agents: list[str]
    reason: str


def unscaffolded_types(sources: Sources, manifest: Manifest) -> list[SharedType]:
    provided = {name for each in manifest.scaffolds for name in _TYPE.findall(each.contents)}
    found: list[SharedType] = []
    for wave in manifest.waves:
        new = {name for agent in wave.agents for name in _declared(manifest, agent)} - provided
        provided |= new
        found += _shared_in(sources, manifest, wave, new)
    return found


def _shared_in(
    sources: Sources, manifest: Manifest, wave: Wave, names: set[str]
) -> Iterator[SharedType]:
    needs = {agent.id: _needed(manifest, agent) for agent in wave.agents}
    for name in sorted(names):
        agents = [agent for agent, words in needs.items() if name in words]
        if len(agents) > 1 and not _exists(sources, name):
            reason = (
                f"Agents {some_of(agents, 10)} of wave {wave.number} need {name}, which does not"
                " exist yet. Make it a scaffold."
            )
            yield SharedType(name, wave.number, agents, reason)


def _exists(sources: Sources, name: str) -> bool:
    return any(Code(path, text).kinds_of_type(name) for path, text in sources.mentioning([name]))


def _declared(manifest: Manifest, agent: Agent) -> list[str]:
    own = (c for c in manifest.interface_contracts if owns(manifest, agent.id, c.location))
    return _TYPE.findall("\n".join([agent.task, *(contract.definition for contract in own)]))


def _needed(manifest: Manifest, agent: Agent) -> set[str]:
    """The words of its task, and of each contract that it implements or names."""
    named = words_in(agent.task)
    definitions = (
        contract.definition
        for contract in manifest.interface_contracts
        if bare_name(contract.name) in named or owns(manifest, agent.id, contract.location)
    )
    return named | words_in("\n".join(definitions))
