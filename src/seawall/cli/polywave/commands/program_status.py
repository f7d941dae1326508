from seawall.cli.polywave.parts import answer, command, program_argument
from seawall.cli.sites import site_of_program
from seawall.waves.program.progress import status_of_program
from seawall.waves.program.reader import load_program


@command
@program_argument
def program_status(repo_dir: str, program: str) -> None:
    """Show each tier's plans, the contracts, and what to do next."""
    answer(status_of_program(site_of_program(program), load_program(program)))
