import os
import sys

import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.system.encoding import decoded, with_line_feeds
from seawall.waves.amending import Amender

_AFTER_ADDING = "The new wave has no agents: add them, and their rows in file_ownership."
_AFTER_EXTENDING = (
    "Waves under way now follow the plan as it is written."
    " After any further edit, validate it and run this again."
)


@command
@manifest_argument
@click.option("--add-wave", is_flag=True, help="Append an empty wave.")
@click.option("--extend-scope", is_flag=True, help="Accept the plan as it has been edited.")
@click.option("--redirect-agent", default="", metavar="ID", help="Replace this agent's task.")
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="That agent's wave.")
@click.option("--new-task", help="Its new task. Default: standard input.")
def amend_impl(
    repo_dir: str,
    manifest: str,
    add_wave: bool,
    extend_scope: bool,
    redirect_agent: str,
    wave: int | None,
    new_task: str | None,
) -> None:
    """Change a plan that is not complete."""
    if add_wave + extend_scope + bool(redirect_agent) != 1:
        raise click.UsageError("Give one of --add-wave, --extend-scope and --redirect-agent.")
    amender = Amender(manifest, repo_dir, os.environ)
    result = {"success": True, "new_wave_number": 0, "agent_id": redirect_agent, "warnings": []}
    if add_wave:
        added = {"new_wave_number": amender.add_wave(), "warnings": [_AFTER_ADDING]}
        answer({"operation": "add-wave", **result, **added})
    elif extend_scope:
        amender.accept_edits()
        answer(
            {"operation": "extend-scope", "manifest_path": manifest, "message": _AFTER_EXTENDING}
        )
    elif wave is None:
        raise click.UsageError("--redirect-agent needs --wave.")
    else:
        if new_task is None:
            new_task = with_line_feeds(decoded(sys.stdin.buffer.read(), "stdin", "replace"))
        amender.redirect(redirect_agent, wave, new_task)
        answer({"operation": "redirect-agent", **result})
