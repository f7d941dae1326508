"""The `polywave-tools` command. Each subcommand is imported only when it is run."""

import os
import sys

import click

from seawall.cli.group import LazyGroup, describe, run
from seawall.cli.output import say_json
from seawall.cli.polywave import commands

# Only for the help. A command that is not named here is shown last.
_SECTIONS = {
    "Write a plan": """validate finalize-scout pre-wave-validate validate-briefs finalize-impl solve
        assign-agent-ids extract-commands set-injection-method run-critic set-critic-review
        set-critic-verdict populate-integration-checklist check-callers check-test-cascade
        detect-shared-types""",
    "Start a wave": """prepare-wave prepare-agent create-worktrees pre-wave-gate validate-scaffolds
        freeze-check prepare-scaffolds finalize-scaffolds""",
    "For agents": "verify-isolation extract-context set-completion check-completion scan-stubs",
    "Land a wave": """finalize-wave merge-agents verify-commits check-conflicts predict-conflicts
        run-gates verify-build validate-integration cleanup cleanup-stale""",
    "Progress and recovery": """list-impls resolve-impl agent-status resume-detect reconcile-state
        set-impl-state update-status build-retry-context update-agent-prompt amend-impl""",
    "Finish a plan": "close-impl mark-complete update-context",
    "Programs": """validate-program list-programs program-status create-program import-impls
        check-impl-conflicts check-program-conflicts prepare-tier create-program-worktrees tier-gate
        finalize-tier freeze-contracts update-program-impl update-program-state
        mark-program-complete""",
}


class _Commands(LazyGroup):
    package = commands.__name__

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (name for name in os.listdir(commands.__path__[0]) if name.endswith(".py"))
        return sorted(name[:-3].replace("_", "-") for name in files if name[0].isalpha())

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {title: names.split() for title, names in _SECTIONS.items()}
        shown = {name for names in sections.values() for name in names}
        sections["Other"] = [name for name in self.list_commands(ctx) if name not in shown]
        for title, names in sections.items():
            listed = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                rows = [(f"{n:20}", c.get_short_help_str(120)) for n, c in listed if c]
                formatter.write_dl(rows, col_max=20)


@click.group(
    "polywave-tools", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--repo-dir", metavar="DIR", help="The repository. May also follow the command.")
@click.version_option(package_name="seawall", message="polywave-tools (seawall) %(version)s")
def polywave_tools(repo_dir: str | None) -> None:
    """Plans, worktrees and all-or-nothing landing, by the Polywave protocol.

    Results are JSON on standard output, failures included. The exit status is 0 or 1.
    """


def _report(error: Exception) -> None:
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "polywave-tools"
        next_step = f"See `{command} --help`."
    else:
        next_step = getattr(error, "next_step", "") or "Correct this, then run the command again."
    details = getattr(error, "details", {})
    say_json({**details, "success": False, "error": describe(error), "next_step": next_step})


def main() -> None:
    sys.exit(run(sys.argv[1:], polywave_tools, _report))
