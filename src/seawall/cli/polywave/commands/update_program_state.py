import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    program_argument,
)
from seawall.waves.program import authoring
from seawall.waves.program.model import Stage


@command
@program_argument
@click.option("--state", type=click.Choice(list(map(str, Stage))), required=True)
def update_program_state(repo_dir: str, program: str, state: str) -> None:
    """Move a program to a state that may follow its present one."""
    previous = authoring.change_stage(program, Stage(state))
    answer({"previous_state": previous, "new_state": state})
