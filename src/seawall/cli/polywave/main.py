"""The `polywave-tools` command. Each subcommand is imported only when it is run."""

import os
import sys
from importlib import import_module

import click

from seawall.cli.group import describe, run
from seawall.cli.output import complain, say_json
from seawall.cli.polywave import commands
from seawall.core.text import nearest


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (name for name in os.listdir(commands.__path__[0]) if name.endswith(".py"))
        return sorted(name[:-3].replace("_", "-") for name in files if name[0].isalpha())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            name = cmd_name.replace("-", "_")
            command: click.Command = getattr(import_module(f"{commands.__name__}.{name}"), name)
            return command
        if ctx.resilient_parsing:
            return None
        meant = nearest(cmd_name, names)
        raise click.UsageError(f"There is no command {cmd_name!r}. Did you mean {meant!r}?", ctx)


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
        complain(f"Next: {next_step}")
    details = getattr(error, "details", {})
    say_json({**details, "success": False, "error": describe(error), "next_step": next_step})


def main() -> None:
    sys.exit(run(sys.argv[1:], polywave_tools, _report))
