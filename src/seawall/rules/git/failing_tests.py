from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Rule, Situation, Tool, described, objection
from seawall.api.checks import (
    NO_TEST_COMMAND,
    own_test_run,
    record_own_tests,
    seconds_since_tests_failed,
)
from seawall.core.events import PreToolUse, ResultEvent
from seawall.core.text import quote


class FailingTests(Rule):
    """Stops a commit while the project's tests are known to fail.

    What counts is the latest run of the test command in that worktree, by `test-on-edit`,
    `task-gate` or the agent. The agent's run counts if it is the whole command, in the root, and
    its exit status is the call's: a subset or a piped run proves nothing. A commit passes if the
    failure is old, if it follows the tests after `&&`, or if it is a wave agent's own.

    Why: a commit that fails its tests breaks the next person's work, and bisection.

    Example: `git commit -m "Add login"`, just after the tests failed.

    Instead: mend the failure, and run the test command again as it is configured.
    """

    id = "failing-tests"
    events = (PreToolUse, ResultEvent)
    tools = (Tool.SHELL,)
    mode = Mode.ENFORCE
    needs_past_files = True

    window: Annotated[float, described("Seconds for which a failure counts.", gt=0)] = 300

    def lacks(self, here: Situation) -> str:
        return "" if here.settings.commands.test else NO_TEST_COMMAND

    def check(self, ctx: Context[PreToolUse | ResultEvent]) -> Iterator[Finding]:
        if not (command := ctx.settings.commands.test):
            return
        if isinstance(ctx.event, ResultEvent):
            record_own_tests(ctx, ctx.event)
            return
        for call in ctx.git_calls:
            if call.subcommand != "commit" or call.is_dry_run or not (git := ctx.git(call)):
                continue
            root = git.repository.root
            age = seconds_since_tests_failed(ctx, root)
            if age is None or age > self.window or ctx.is_own_branch(call):
                continue
            directory, run = own_test_run(ctx)
            if not (run and directory == root and call.command.source in run.rest):
                yield objection(
                    f"Tests are failing, and {quote(call.command.source)} would commit that.",
                    f"Fix them, then run {quote(command, 500)} in the worktree's root, "
                    "whole and with no pipe.",
                )
