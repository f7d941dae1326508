import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    to_list,
)
from seawall.waves.program import authoring
from seawall.waves.program.overlaps import conflict_report


@command
@click.option(
    "--impls", multiple=True, required=True, callback=to_list, metavar="A,B", help="The plans."
)
def check_impl_conflicts(repo_dir: str, impls: tuple[str, ...]) -> None:
    """Find the files that several plans would change, and suggest tiers."""
    report = conflict_report(authoring.plans_named(repo_dir, impls))
    answer(report, ok=not report["conflicts"], next_step="Put them in the suggested tiers.")
