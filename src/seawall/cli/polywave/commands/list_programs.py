import click

from seawall.cli.output import complain
from seawall.cli.polywave.parts import (
    answer,
    command,
)
from seawall.waves.plan.locating import PROGRAMS, live_path
from seawall.waves.program.reader import programs_in


@command
@click.option("--dir", "directory", metavar="DIR", help=f"Default: {PROGRAMS} in the repository.")
def list_programs(repo_dir: str, directory: str | None) -> None:
    """List the programs, finished ones too."""
    programs, broken = programs_in(live_path(directory or f"{repo_dir}/{PROGRAMS}", repo_dir))
    for error in broken:
        complain(f"Warning: {error}")
    rows = [
        {"path": each.path, "slug": each.slug, "state": each.state, "title": each.manifest.title}
        for each in programs
    ]
    answer({"programs": rows})
