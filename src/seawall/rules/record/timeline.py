import time
from typing import Annotated, Any

from seawall.api import Context, Mode, Outcome, Rule, Tool, described
from seawall.core.events import Event, SessionStart
from seawall.core.text import well_formed
from seawall.store.journal import JOURNAL_VERSION, Entry, Verdict, timestamp

# Prompts, replies, tool output and the content of files are never among these.
_DETAILS = ("source", "reason", "trigger", "error", "duration_ms", "command_name", "task_id")


class Timeline(Rule):
    """Records every event, with its findings and timing, in the journal.

    Commands, paths and errors are redacted and cut to length. Prompts, replies, tool output and
    the content of files are not kept. There is one file for each day, for the owner only.

    Why: to see what an unattended agent did, and what a rule in `observe` mode would have done.

    Example: any event.

    Instead: nothing is asked of the agent. Read the journal with `seawall log`.
    """

    id = "timeline"
    events = (Event,)
    mode = Mode.OBSERVE
    order = 90

    keep_days: Annotated[int, described("Days after which a file is deleted.", ge=1)] = 90
    max_characters: Annotated[int, described("Length at which a text is cut.", ge=20)] = 2_000

    def conclude(self, ctx: Context[Event], outcome: Outcome) -> None:
        event, tool = ctx.event, ctx.tool
        details: dict[str, Any] = {k: v for k in _DETAILS if (v := getattr(event, k, None))}
        if tool.kind in (Tool.MCP, Tool.OTHER) and tool.input and not tool.edits:
            details["input"] = tool.input
        entry = Entry(
            version=JOURNAL_VERSION,
            id=ctx.event_id,
            time=timestamp(),
            event=event.name,
            session=event.session_id,
            agent=event.agent_id,
            agent_type=event.agent_type,
            project=well_formed(ctx.project.id),
            cwd=well_formed(event.cwd),
            tool=tool.name,
            tool_use_id=tool.id,
            subject=tool.subject,
            details=details,
            decision=outcome.decision,
            code=outcome.code,
            findings=[
                Verdict(f.rule, f.strength.name.lower(), f.message) for f in outcome.findings
            ],
            ms=round((time.perf_counter() - ctx.started) * 1000, 2),
        )
        ctx.record(entry, self.max_characters)
        if isinstance(event, SessionStart):
            ctx.forget_records_older_than(self.keep_days)
