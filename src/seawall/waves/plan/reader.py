"""Opening a manifest."""

import os
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from seawall.waves.plan.decoding import WRONG_TYPE, decode
from seawall.waves.plan.errors import BrokenPlanError, Flaw
from seawall.waves.plan.model import Manifest
from seawall.waves.plan.states import State, state_named
from seawall.waves.plan.text.document import Document
from seawall.waves.plan.text.nodes import Mapping
from seawall.waves.plan.text.source import read_source

_Model = TypeVar("_Model", bound=Struct)

ARCHIVE = "complete"

# What decides who may change what, and what is run. Here a value is never guessed at.
_VITAL = ("feature_slug", "state", "file_ownership", "waves", "quality_gates")
_COMMANDS = ("test_command", "lint_command")


class Plan(Struct, frozen=True):
    manifest: Manifest
    document: Document
    flaws: list[Flaw]  # what the reader passed over

    @property
    def path(self) -> str:
        return self.document.path

    @property
    def slug(self) -> str:
        return self.manifest.feature_slug

    @property
    def is_archived(self) -> bool:
        return os.path.basename(os.path.dirname(self.path)) == ARCHIVE

    @property
    def state(self) -> State:
        """Many archived plans were never marked, so the directory decides."""
        return State.COMPLETE if self.is_archived else state_named(self.manifest.state)


def load(path: str) -> Plan:
    return _plan_of(read_source(path).text, path)


@lru_cache(maxsize=8)  # a run asks at every step of every agent
def _plan_of(text: str, path: str) -> Plan:
    document = Document(text, path)
    hint = "A manifest starts with `title:`, `feature_slug:` and `verdict:`."
    manifest, flaws = manifest_in(document, Manifest, _VITAL + _COMMANDS, hint)
    return Plan(manifest, document, flaws)


def plan_in(document: Document) -> Plan:
    return replace(_plan_of(document.text, document.path), document=document)


def manifest_in(
    document: Document, kind: type[_Model], vital: tuple[str, ...], hint: str
) -> tuple[_Model, list[Flaw]]:
    """A value of the wrong type is passed over, unless it is under one of the `vital` keys."""
    if not isinstance(document.root, Mapping) or not document.root.entries:
        cause = "the file is not a mapping of keys to values" if document.get(()) else "it is empty"
        raise BrokenPlanError(document.path, document.line_of(()), cause, hint)
    manifest, flaws = decode(document.root, kind)
    for flaw in flaws:
        if flaw.code == WRONG_TYPE and flaw.place[0] in vital:
            line = document.line_of(flaw.place)
            raise BrokenPlanError(document.path, line, flaw.message, flaw.hint)
    return manifest, flaws
