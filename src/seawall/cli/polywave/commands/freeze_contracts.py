from seawall.cli.polywave.parts import answer, command, program_argument, tier_option
from seawall.cli.sites import site_of_program
from seawall.waves.program import finalizing


@command
@program_argument
@tier_option
def freeze_contracts(repo_dir: str, program: str, tier: int) -> None:
    """Freeze the contracts of a tier that has landed, as they now read."""
    answer(finalizing.freeze_contracts(site_of_program(program), program, tier))
