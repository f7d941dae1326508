import click

from seawall.cli.polywave.parts import (
    answer,
    command,
    to_list,
    to_program_path,
)
from seawall.waves.program import authoring


@command
@click.option("--program", required=True, callback=to_program_path, metavar="PATH")
@click.option("--from-impls", multiple=True, callback=to_list, metavar="A,B", help="The plans.")
@click.option("--discover", is_flag=True, help="Every pending plan.")
def import_impls(repo_dir: str, program: str, from_impls: tuple[str, ...], discover: bool) -> None:
    """Add plans to a program, which is created if need be."""
    if not (from_impls or discover):
        raise click.UsageError("Give --from-impls or --discover.")
    plans = authoring.plans_named(repo_dir, from_impls)
    answer(authoring.import_plans(program, plans, discover=discover))
