import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
    tier_option,
)
from seawall.cli.sites import site_of_program
from seawall.waves.program import preparing


@command
@program_argument
@tier_option
@click.option("--merge-target", default="", metavar="BRANCH", help="The branch to land on.")
@click.option("--skip-critic", is_flag=True, help="Go on without the critic's reviews.")
def prepare_tier(
    repo_dir: str, program: str, tier: int, merge_target: str, skip_critic: bool
) -> None:
    """Check a tier, then give each of its plans a branch for its waves.

    This approves the tier's gates. Run again, it keeps the branches.
    """
    options = preparing.Options(merge_target, critic=not skip_critic)
    answer(preparing.prepare_tier(site_of_program(program), program, tier, options))
