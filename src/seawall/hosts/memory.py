"""What a host remembers by itself, and how full an agent's context is."""

from typing import Protocol


class Memory(Protocol):
    pass
