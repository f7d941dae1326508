from collections.abc import Iterator

from seawall.api import Context, Finding, Mode, Preset, Rule, Tool, objection
from seawall.core.events import PreToolUse
from seawall.core.text import quote, set_of
from seawall.shell.commands import Command
from seawall.shell.git import read_gh

_GIT_VERBS = ("commit", "push")
_GH_VERBS = {
    "pr": set_of(
        "create new merge close reopen review ready edit comment lock unlock revert update-branch"
    ),
    "release": set_of("create new delete delete-asset edit upload"),
}


class NoPublish(Rule):
    """Keeps all work uncommitted and unpublished, for a person to review.

    It refuses `git commit`, `git push`, `seawall land`, `seawall run --pr`, and the verbs of
    `gh pr` and `gh release` that change something. Dry runs, staging and everything that only
    reads pass, as does a wave agent's commit to its own branch.

    Why: in a review loop the diff of the working tree is what gets reviewed.

    Example: `make test && git commit -am "Add login"`

    Instead: `git status --short`, and tell the user what is ready.
    """

    id = "no-publish"
    events = (PreToolUse,)
    tools = (Tool.SHELL,)
    mode = Mode.OFF
    presets = {Preset.REVIEW: {"mode": Mode.ENFORCE}}

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        yield from ctx.doubts_about_aliases()
        commands = [
            call.command
            for call in ctx.git_calls
            if not call.is_dry_run
            and (call.action if call.subcommand == "subtree" else call.subcommand) in _GIT_VERBS
            and not (call.subcommand == "commit" and ctx.is_own_branch(call))
        ]
        for command in (*commands, *filter(_publishes_through_a_tool, ctx.commands)):
            yield objection(
                f"{quote(command.source)} would commit or publish, which here the user does.",
                "Leave the changes uncommitted and say what is ready: `git status --short`.",
            )


def _publishes_through_a_tool(command: Command) -> bool:
    if command.program == "seawall" and "--help" not in command.args:
        return command.args[:1] == ("land",) or "--pr" in command.args
    arguments = read_gh(command)
    if arguments is None or len(arguments.operands) < 2 or arguments.has("--dry-run"):
        return False
    noun, verb = arguments.operands[:2]
    return verb in _GH_VERBS.get(noun, ())
