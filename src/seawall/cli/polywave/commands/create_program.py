import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    to_list,
)
from seawall.waves.plan.locating import main_root
from seawall.waves.program import authoring


@command
@click.option(
    "--from-impls", multiple=True, required=True, callback=to_list, metavar="A,B", help="The plans."
)
@click.option("--slug", default="", help="Default: the plans' slugs, joined.")
@click.option("--title", default="", help="Default: the plans' titles, joined.")
def create_program(repo_dir: str, from_impls: tuple[str, ...], slug: str, title: str) -> None:
    """Bundle plans in a program. Those that share a file go into successive tiers."""
    plans = authoring.plans_named(repo_dir, from_impls)
    answer(authoring.create_program(main_root(repo_dir), plans, slug, title))
