import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
    tier_option,
)
from seawall.cli.sites import site_of_program
from seawall.waves.program import finalizing


@command
@program_argument
@tier_option
@click.option("--auto", is_flag=True, expose_value=False, help="Accepted; has no effect.")
def finalize_tier(repo_dir: str, program: str, tier: int) -> None:
    """Land a tier, all of it or none, then close its plans and freeze its contracts."""
    answer(finalizing.finalize_tier(site_of_program(program), program, tier))
