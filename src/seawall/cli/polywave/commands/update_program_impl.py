import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
)
from seawall.waves.program import authoring
from seawall.waves.program.model import FEATURE_STATUSES


@command
@program_argument
@click.option("--impl", required=True, metavar="SLUG", help="The plan.")
@click.option("--status", type=click.Choice(FEATURE_STATUSES), required=True)
def update_program_impl(repo_dir: str, program: str, impl: str, status: str) -> None:
    """Set the status of one of a program's plans."""
    previous = authoring.change_status(program, impl, status)
    answer({"impl_slug": impl, "previous_status": previous, "new_status": status})
