from seawall.cli.polywave.parts import answer, command, program_argument, tier_option
from seawall.waves.program.overlaps import conflict_report
from seawall.waves.program.reader import load_program


@command
@program_argument
@tier_option
def check_program_conflicts(repo_dir: str, program: str, tier: int) -> None:
    """Find the files that several plans of one tier would change."""
    report = conflict_report(load_program(program).plans_of(tier))
    answer(report, ok=not report["conflicts"], next_step="Move one of each pair to a later tier.")
