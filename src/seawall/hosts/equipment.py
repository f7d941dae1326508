"""What a host gives its agents to work with: tools, models and teammates."""

from collections.abc import Callable
from typing import Any, Protocol

from seawall.core.events import Event
from seawall.core.tools import ToolCall


class Equipment(Protocol):
    def output_of(self, event: Event) -> str:
        """The text of a call's result or error, or of a subagent's report; else nothing."""

    def with_output(self, tool: ToolCall, response: Any, change: Callable[[str], str]) -> Any:
        """A call's response in the host's own shape, with each piece of its text changed."""
