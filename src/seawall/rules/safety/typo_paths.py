import os
from collections.abc import Iterator

from seawall.api import Context, Finding, Mode, Rule, Tool, objection
from seawall.core.events import PreToolUse
from seawall.core.text import printable
from seawall.shell.access import Use

_TYPO, _MEANT = ".claire", ".claude"


class TypoPaths(Rule):
    """Stops paths through `.claire`, which models sometimes type for `.claude`.

    Only a whole segment of a path counts, in a file that is edited or printed, or a directory
    that is made, listed or entered. Mentioning the word passes, and so does moving or removing
    such a directory.

    Why: the write succeeds, in a directory that nothing reads.

    Example: `mkdir -p .claire/agents`

    Instead: `mkdir -p .claude/agents`
    """

    id = "typo-paths"
    events = (PreToolUse,)
    tools = (Tool.SHELL, Tool.EDIT)
    mode = Mode.ENFORCE

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        paths = [
            access.path
            for access in ctx.accesses
            if access.use is Use.WRITE or (access.use is Use.READ and not access.recursive)
        ]
        for command in ctx.commands:
            if command.program in ("cd", "pushd", "ls") or command.args[:2] == ("worktree", "add"):
                paths += map(command.path, command.args)
        for path in paths:
            # A project may really lie below a directory of that name.
            path = os.path.normpath(path).removeprefix(ctx.project.root + "/")
            if _TYPO in path.lower().split("/"):
                meant = printable(path.replace(_TYPO, _MEANT))
                yield objection(f"{printable(path)} has {_TYPO} for {_MEANT}.", f"Use {meant}.")
