import re
from collections.abc import Iterator
from typing import cast

from seawall.api import Context, Finding, Mode, Rule, Tool, question
from seawall.core.events import PreToolUse
from seawall.core.text import printable, quote
from seawall.shell.commands import UNKNOWN, Command
from seawall.shell.guesses import possible_commands

_GUARDS = (
    *("destructive-files", "destructive-git", "destructive-infra", "destructive-sql"),
    *("no-publish", "self-protection"),
)
_ALARMING = (
    r"(?i)\brm\s+(?:-\S{1,20}\s+){0,5}-[-a-z]{0,5}r|\s-delete\b|\bmkfs|/dev/(?:sd|nvme|r?disk|vd|xvd)"
    r"|--hard\b|--force\b|\b(?:clean|push|switch)\b[^\n]{0,80}\s-[a-z]{0,5}f|\bbranch\s+-D"
    r"|\bgit\b[^\n]{0,80}\b(?:checkout|restore)\b|\bstash\s+(?:drop|clear)"
    r"|\b(?:drop|truncate)\s+(?:table|database|schema)\b|\bseawall\b|\bRemove-Item\b"
)


class UnreadableCommand(Rule):
    """Asks about a command that the other rules could not read in full.

    That is a command past one of the limits (16,000,000 characters; 30,000 words; 5,000
    commands, counting each turn of a loop; 40 levels of nesting), or one with a syntax error
    after which the text looks destructive. What could be read is judged as usual.

    It also asks when the arguments of a program that Seawall does not know are themselves a
    command that a guard would stop, as in `retry 3 git push --force`. Such a program may be a
    wrapper. Text that is only quoted, as in `notify "git push --force"`, passes.

    Why: the shell may run what Seawall could not follow.

    Example: `git reset --hard && echo "done`

    Instead: mend the quoting, or split the command into shorter ones.
    """

    id = "unreadable-command"
    events = (PreToolUse,)
    tools = (Tool.SHELL,)
    mode = Mode.ASK

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        reading = ctx.shell
        if reading.limit:
            yield question(
                f"This command is past the limit of {reading.limit}, so not all was checked.",
                "Split it into shorter or flatter commands.",
            )
        elif reading.unread and _looks_destructive(reading.unread, ctx.host.off_switch):
            yield question(
                f"This command has a syntax error ({printable(reading.error)}), and the part that "
                "could not be checked looks destructive.",
                "Mend it and run it again.",
            )
        for command in ctx.commands:
            if harm := _harm_in_arguments(command, ctx):
                yield question(
                    f"Seawall does not know {quote(command.program)}, which may run its "
                    f"arguments. If it does, {harm}",
                    "Run the command without the wrapper, so that it can be judged.",
                )


def _harm_in_arguments(command: Command, ctx: Context[PreToolUse]) -> str:
    """What a guard would say to them."""
    lines = [f"({text})" for text in possible_commands(command)]
    if not (lines and ctx.policy):
        return ""
    # The program runs first, and may do anything.
    supposed = ctx.supposing("\n".join([UNKNOWN, *lines]), command.cwd)
    findings = (
        finding.under(guard.mode, name)
        for name in _GUARDS
        if (guard := ctx.policy.rules.get(name)) and guard.mode is not Mode.OFF
        for finding in cast(Rule, guard.options).check(supposed)
    )
    return next((finding.message for finding in findings if finding.blocks), "")


def _looks_destructive(text: str, off_switch: str) -> bool:
    if len(text) > 200_000:  # too long to look through
        return True
    return bool(re.search(f"{_ALARMING}|{re.escape(off_switch)}", text))
