import click

from seawall.cli.polywave.parts import answer, command, fix_option, manifest_argument, root_for
from seawall.waves.plan.validation import validate_file


@command
@manifest_argument
@fix_option
@click.option("--solver", is_flag=True, help="Also warn of agents that could start earlier.")
@click.option(
    "--wave", type=click.IntRange(min=0), metavar="N", help="Check files from this wave on."
)
def validate(repo_dir: str, manifest: str, fix: bool, solver: bool, wave: int | None) -> None:
    """Check a plan, and give each finding a code, a line and a hint."""
    result = validate_file(manifest, root_for(manifest), wave or None, fix=fix, solver=solver)
    answer(result, ok=result.valid, next_step=result.next_step)
