import click

from seawall.cli.polywave.parts import (
    agent_option,
    answer,
    command,
    failure_type_option,
    manifest_argument,
    status_option,
)
from seawall.waves.plan.reports import change_status


@command
@manifest_argument
@agent_option
@status_option
@failure_type_option
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="The agent's wave.")
@click.option("--commit", default="", metavar="SHA", help="Needed for complete, if none is known.")
def update_status(
    repo_dir: str,
    manifest: str,
    agent: str,
    status: str,
    failure_type: str,
    wave: int | None,
    commit: str,
) -> None:
    """Change the status in an agent's report, and keep the rest."""
    number, previous = change_status(manifest, agent, wave, status, failure_type, commit)
    answer(
        {
            "wave": number,
            "agent": agent,
            "old_status": previous,
            "new_status": status,
            "updated": True,
        }
    )
