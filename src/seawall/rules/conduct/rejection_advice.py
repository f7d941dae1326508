from collections.abc import Iterator

from seawall.api import Context, Finding, Mode, Rule, advice
from seawall.core.events import Interrupt, PermissionRequest, PostToolUseFailure
from seawall.core.text import quote
from seawall.store.redaction import redact

_INSTEAD = (
    "Do not retry it unchanged, and do not go silent: say what it was meant to do, what may have "
    "been wrong with it, and what you would do in its place."
)
_CHECKLISTS = {
    "mongo": "For MongoDB, check the collection's name, that ObjectIds are wrapped in $oid, and "
    "that there is a filter, a projection and a limit.",
    "datadog": "For Datadog, check the service's name, the filter keys and their @ prefixes, and "
    "that the time range is narrow.",
    "snowflake": "For Snowflake, check that table names are fully qualified, that columns are "
    "named, and that there is a WHERE and a LIMIT.",
}


class RejectionAdvice(Rule):
    """After the user rejects a call, asks the agent to explain it rather than retry or go silent.

    The host ends the turn at a rejection, so the advice comes with the next prompt. For the MCP
    tools of MongoDB, Datadog and Snowflake it adds what to check in the query. Pressing Esc is
    no rejection.

    Why: the model is told only that the call was refused, and often tries the same again.

    Example: the user answers No to `mcp__mongodb__find`.

    Instead: say what the call was for, and propose another.
    """

    id = "rejection-advice"
    events = (PermissionRequest, Interrupt, PostToolUseFailure)
    mode = Mode.ADVISE

    def check(
        self, ctx: Context[PermissionRequest | Interrupt | PostToolUseFailure]
    ) -> Iterator[Finding]:
        event, tool = ctx.event, ctx.tool
        call = [tool.name, redact(tool.subject, 500)]
        if isinstance(event, PermissionRequest):  # the rejection will not say what was rejected
            ctx.session_state(self.id).set("asked", call)
        elif isinstance(event, Interrupt):
            if event.is_rejection:
                yield _advice(*ctx.session_state(self.id).get("asked", ["", ""]))
        elif event.is_interrupt:
            yield _advice(*call)


def _advice(name: str, subject: str) -> Finding:
    checks = [text for service, text in _CHECKLISTS.items() if service in name.lower()]
    call = f"the call {quote(f'{name} {subject}'.strip())}" if name else "your last call"
    return advice(f"The user rejected {call}.", " ".join([_INSTEAD, *checks])).later()
