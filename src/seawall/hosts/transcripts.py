"""A host's records of past sessions."""

from typing import Protocol


class Transcripts(Protocol):
    pass
