import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
)
from seawall.cli.sites import site_of_program
from seawall.waves.program import finalizing


@command
@program_argument
@click.option("--date", default="", metavar="YYYY-MM-DD", help="Default: today.")
def mark_program_complete(repo_dir: str, program: str, date: str) -> None:
    """Archive a program whose tiers have all landed, and commit that."""
    answer(finalizing.close_program(site_of_program(program), program, date))
