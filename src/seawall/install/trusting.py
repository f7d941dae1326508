"""The changes to a project's config that wait for a person's approval."""

from collections.abc import Iterator

from msgspec import Struct

from seawall.config.sources import config_path, sources_of
from seawall.config.trust import Trust
from seawall.core.errors import SeawallError
from seawall.install.changes import Change
from seawall.install.surroundings import Surroundings
from seawall.runtime.registry import built_in_specs


class Proposal(Struct, frozen=True):
    name: str
    text: str | None  # what is shown is what is trusted, even if the file changes meanwhile
    change: Change
    problems: list[str]


def proposals(here: Surroundings) -> Iterator[Proposal]:
    approved = Trust(here.dirs, here.project).files()
    specs = built_in_specs()
    for source in sources_of(specs):
        name, path = source.name, config_path(here.project, source.name)
        text, copy = source.read(path), approved.get(name)
        if text != copy:
            layer = source.parse(path, text, specs) if text else None
            if layer and not layer.is_readable:
                raise SeawallError(f"{layer.problems[0]} Nothing was trusted.")
            before, after = (None if side is None else side.encode() for side in (copy, text))
            yield Proposal(name, text, Change(path, before, after), layer.problems if layer else [])


def approve(here: Surroundings, proposal: Proposal) -> None:
    Trust(here.dirs, here.project).approve(proposal.name, proposal.text)
