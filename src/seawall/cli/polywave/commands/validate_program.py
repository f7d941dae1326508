import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
)
from seawall.waves.program.validation import validate_program_file


@command
@program_argument
@click.option("--import-mode", is_flag=True, expose_value=False, help="Accepted; always done.")
def validate_program(repo_dir: str, program: str) -> None:
    """Check a program, in itself and against its plans."""
    result = validate_program_file(program)
    answer(result, ok=result.valid, next_step=result.next_step)
