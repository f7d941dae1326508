import os
from collections.abc import Iterator

from seawall.api import Context, Finding, Mode, Rule, Tool, advice
from seawall.core.events import PreToolUse
from seawall.core.text import printable
from seawall.shell.access import Use


class MissingGitignore(Rule):
    """Points out a commit in a repository that has no `.gitignore`.

    Why: without one, `git add -A` takes in dependencies, build output and `.env`.

    Example: `git add -A && git commit -m "Start"`, in a new repository.

    Instead: `echo .env >> .gitignore`, with whatever else the project builds, before committing.
    """

    id = "missing-gitignore"
    events = (PreToolUse,)
    tools = (Tool.SHELL,)
    mode = Mode.ADVISE
    needs_past_files = True

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        for call in ctx.git_calls:
            if call.subcommand == "commit" and (git := ctx.git(call)):
                root = git.repository.root
                written = (access.path for access in ctx.accesses if access.use is Use.WRITE)
                is_coming = any(path.endswith("/.gitignore") for path in written)
                if not is_coming and not os.path.exists(f"{root}/.gitignore"):
                    yield advice(
                        f"{printable(root)} has no .gitignore.",
                        "Add one, so that dependencies, build output and .env stay out of commits.",
                    )
