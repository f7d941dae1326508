import click

from seawall.cli.polywave.parts import answer, command
from seawall.git.project import find_project
from seawall.waves.analysis.callers import find_callers
from seawall.waves.analysis.sources import Sources


@command
@click.argument("symbol")
def check_callers(repo_dir: str, symbol: str) -> None:
    """List where a symbol is defined, imported, used and spoken of, in all of this checkout."""
    answer(find_callers(Sources(find_project(repo_dir).root), symbol))
