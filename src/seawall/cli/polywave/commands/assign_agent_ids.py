import click

from seawall.cli.output import say
from seawall.cli.polywave.parts import Json, command
from seawall.waves.plan.agent_ids import ALL_IDS, assign_ids


@command
@click.option("--count", type=click.IntRange(1, len(ALL_IDS)), required=True, help="How many.")
@click.option(
    "--grouping",
    type=Json(list[list[str]]),
    help='A tag for each agent, such as [["db"], ["db"], ["api"]], for A A2 B.',
)
def assign_agent_ids(repo_dir: str, count: int, grouping: list[list[str]] | None) -> None:
    """Print valid agent ids, with spaces between them."""
    say(" ".join(assign_ids(count, grouping)))
