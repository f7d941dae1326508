from seawall.cli.polywave.parts import answer, command, program_argument, tier_option
from seawall.cli.sites import site_of_program
from seawall.waves.program import preparing


@command
@program_argument
@tier_option
def create_program_worktrees(repo_dir: str, program: str, tier: int) -> None:
    """Prepare a tier with no critic, and check out each plan's branch."""
    options = preparing.Options(critic=False, worktrees=True)
    prepared = preparing.prepare_tier(site_of_program(program), program, tier, options)
    answer({"tier_number": tier, "worktrees": prepared.branches})
