"""How full the context of the event's agent is."""

from typing import Any

from msgspec import Struct

from seawall.api.context import Context


class Usage(Struct, frozen=True):
    tokens: int
    window: int

    @property
    def percent(self) -> float:
        return 100 * self.tokens / self.window


def context_usage(ctx: Context[Any]) -> Usage | None:
    """For `ctx.once`. None unless the host tells both figures: the window is never guessed."""
    window = ctx.event.context_window
    tokens = ctx.host.memory.context_used(ctx.event) if window > 0 else None
    return None if tokens is None else Usage(tokens, window)
