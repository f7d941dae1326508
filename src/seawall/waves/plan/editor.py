"""Changing a manifest: under a lock, by splices, and written once or not at all."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from seawall.system.paths import real
from seawall.waves.plan.model import Manifest
from seawall.waves.plan.reader import Plan, plan_in
from seawall.waves.plan.text.document import Document
from seawall.waves.plan.text.nodes import Node
from seawall.waves.plan.text.source import read_source


class Draft(Document):
    """A manifest with the edits made so far."""

    _read: tuple[Node, Plan] | None = None

    @property
    def plan(self) -> Plan:
        if self._read is None or self._read[0] is not self.root:
            self._read = self.root, plan_in(self)
        return self._read[1]

    @property
    def manifest(self) -> Manifest:
        return self.plan.manifest


@contextmanager
def editing(path: str) -> Iterator[Draft]:
    """Edits are saved when the block ends without an error. Blocks must not be nested."""
    with holding(path):
        source = read_source(path)
        draft = Draft(source.text, path)
        before = draft.plan
        yield draft
        if draft.plan is not before and draft.text != source.text:
            source.save(draft.text)


@contextmanager
def holding(path: str) -> Iterator[None]:
    """Keep other writers from a file.

    The lock is on its directory, which outlasts the rename that saves the file, needs no lock
    file in the user's tree, and is the same whatever the writer's environment.
    """
    try:
        directory = os.open(os.path.dirname(real(path)), os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        read_source(path)  # says that there is no such file
        raise
    try:
        fcntl.flock(directory, fcntl.LOCK_EX)
        yield
    finally:
        os.close(directory)
