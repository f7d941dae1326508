"""The changes to a project's config that wait for a person's approval."""

from collections.abc import Iterator

from msgspec import Struct

from seawall.config.layer import parse_layer
from seawall.config.loading import LAYER_NAMES, config_path
from seawall.config.trust import Trust
from seawall.core.errors import SeawallError
from seawall.install.changes import Change
from seawall.install.surroundings import Surroundings
from seawall.runtime.registry import built_in_specs
from seawall.system.files import read_text


class Proposal(Struct, frozen=True):
    name: str
    text: str | None  # what is shown is what is trusted, even if the file changes meanwhile
    change: Change
    problems: list[str]


def proposals(here: Surroundings) -> Iterator[Proposal]:
    approved = Trust(here.dirs, here.project).files()
    for name, layer_name in LAYER_NAMES.items():
        path = config_path(here.project, name)
        text, copy = read_text(path), approved.get(name)
        if text != copy:
            layer = parse_layer(layer_name, path, text or "", built_in_specs())
            if not layer.is_toml:
                raise SeawallError(f"{layer.problems[0]} Nothing was trusted.")
            before, after = (None if side is None else side.encode() for side in (copy, text))
            yield Proposal(name, text, Change(path, before, after), layer.problems)


def approve(here: Surroundings, proposal: Proposal) -> None:
    Trust(here.dirs, here.project).approve(proposal.name, proposal.text)
