from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Rule, advice, described, note
from seawall.api.notes import index_file
from seawall.core.events import Event, PreCompact, SessionStart
from seawall.memory.places import TASK_VARIABLE, notes_lock
from seawall.system.files import peek_text


class CompactSnapshot(Rule):
    """Saves the state of the work before compaction, and gives it back afterwards.

    The snapshot holds the branch, the changed files, the open tasks, the latest request, and the
    `## Current Work` section of the memory index. It is redacted, and kept in Seawall's store.

    Why: the host's summary keeps the gist, and loses the particulars.

    Example: /compact, or a context that has filled.

    Instead: nothing is asked of the agent.
    """

    id = "compact-snapshot"
    events = (PreCompact, SessionStart)
    mode = Mode.ADVISE
    order = 30
    needs_past_files = True

    write_to_memory: Annotated[
        bool, described("Also keep it in the memory index, as `## Pre-compact snapshot`.")
    ] = False

    def check(self, ctx: Context[Event]) -> Iterator[Finding]:
        state = ctx.agent_state(self.id)
        if isinstance(ctx.event, PreCompact):
            state.set("work", snapshot := _snapshot(ctx))
            yield note("Saved a snapshot of the work.")
            if self.write_to_memory and snapshot and ctx.event_id and not ctx.event.agent_id:
                from seawall.memory.notes import set_section

                lock = notes_lock(ctx.dirs, ctx.project)
                set_section(index_file(ctx), "Pre-compact snapshot", snapshot, lock)
        elif isinstance(ctx.event, SessionStart) and ctx.event.source == "compact":
            # Should the hook have missed the compaction, the present is nearly as good.
            if snapshot := state.get("work") or _snapshot(ctx):
                yield advice(f"The state of the work before compaction:\n{snapshot}").again()
            state.delete("work")


def _snapshot(ctx: Context[Event]) -> str:
    from seawall.memory.notes import section_of
    from seawall.memory.snapshot import describe_work

    memory = ctx.host.memory
    task = ctx.env.get(TASK_VARIABLE)
    prompts = [task] if task else memory.recent_activity(ctx.event).prompts
    return describe_work(
        ctx.git_in(ctx.project.root),
        request=next(iter(prompts), ""),
        current_work=section_of(peek_text(index_file(ctx)), "Current Work"),
        tasks=memory.open_tasks(ctx.event, ctx.env),
    )
