from seawall.cli.polywave.parts import answer, command, program_argument, tier_option
from seawall.cli.sites import site_of_program
from seawall.waves.program import finalizing


@command
@program_argument
@tier_option
def tier_gate(repo_dir: str, program: str, tier: int) -> None:
    """Merge a tier's branches aside and run its gates. No branch moves."""
    answer(finalizing.finalize_tier(site_of_program(program), program, tier, dry_run=True))
