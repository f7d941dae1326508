"""Mailboxes that nobody will read again. They are noted in files, which outlast a killed run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock

from seawall.system.files import paths_in, write_atomically

_NOTE = ".mailbox"


class SpentMailboxes:
    """Any thread may use it, and other runs may share the directory."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._taking = Lock()

    def add(self, mailbox: str) -> None:
        note = f"{self._directory}/{mailbox.replace('/', '-')}{_NOTE}"
        write_atomically(note, b"", private=True, durable=False)

    def take(self, *, at_least: int) -> list[str]:
        """All of them, if there are so many. Each is given out once."""
        with self._taking:
            notes = paths_in(self._directory, _NOTE)
            return list(_claimed(notes)) if len(notes) >= at_least else []


def _claimed(notes: list[str]) -> Iterator[str]:
    for note in notes:
        with suppress(FileNotFoundError):  # another run was quicker
            os.unlink(note)
            yield os.path.basename(note).removesuffix(_NOTE).replace("-", "/")
