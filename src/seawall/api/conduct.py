"""What the conduct and review rules notice, for other rules to act on, and what they count."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from seawall.api.context import Context
from seawall.hosts.host import Env

LOOP_VARIABLE = "SEAWALL_LOOP"
"""Names the loop that a session is part of, and is the same in each of its sessions."""


class Sign(StrEnum):
    STUCK = "stuck"
    LOOP_RESOLVED = "loop-resolved"
    HASTY = "hasty"
    OUT_OF_ROUNDS = "out-of-rounds"


class Signal(Struct, frozen=True):
    """None of its text is redacted."""

    sign: Sign
    summary: str  # a sentence for a person
    topic: str  # the same whenever the same thing is signalled again
    tool: str = ""
    evidence: tuple[str, ...] = ()


def signals(ctx: Context[Any]) -> list[Signal]:
    """Those of this event. Rules add to the list in `check`, so read it in `conclude`."""
    return ctx.once(_no_signals_yet)


def loop_of(env: Env) -> str:
    return env.get(LOOP_VARIABLE) or env.get("CLAUDE_LOOP_PID", "")


def _no_signals_yet(_ctx: Context[Any]) -> list[Signal]:
    return []
