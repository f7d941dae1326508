import click

from seawall.cli.polywave.parts import answer, command
from seawall.waves.analysis.commands import detect_commands


@command
@click.argument("root", required=False, type=click.Path(exists=True, file_okay=False))
def extract_commands(repo_dir: str, root: str | None) -> None:
    """Find a project's build, test, lint and setup commands. None is run."""
    commands = detect_commands(root or repo_dir, ("build", "test", "lint", "setup"))
    next_step = "No toolchain was recognised: write the commands in the plan yourself."
    answer({"commands": commands}, ok=bool(commands), next_step=next_step)
