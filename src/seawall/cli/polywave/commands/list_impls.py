import click

from seawall.cli.output import complain
from seawall.cli.polywave.parts import answer, command
from seawall.waves.plan.locating import PLANS, live_path, plans_in
from seawall.waves.plan.reports import overview_of


@command
@click.option("--dir", "directory", metavar="DIR", help=f"Default: {PLANS} in the repository.")
@click.option("--include-complete", is_flag=True, help="Also list finished plans.")
def list_impls(repo_dir: str, directory: str | None, include_complete: bool) -> None:
    """List the plans."""
    folder = live_path(directory or f"{repo_dir}/{PLANS}", repo_dir)
    shelf = plans_in(folder, include_archived=include_complete)
    for error in shelf.broken:
        complain(f"Warning: {error}")
    plans = shelf.plans if include_complete else shelf.unfinished
    answer({"impls": [overview_of(plan) for plan in plans]})
