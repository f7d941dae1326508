import click

from seawall.cli.polywave.parts import agent_option, answer, command, manifest_argument
from seawall.waves.plan.reader import load
from seawall.waves.plan.retry import retry_context


@command
@manifest_argument
@agent_option
@click.option("--attempt", type=click.IntRange(min=1), default=1, metavar="N", help="Its number.")
def build_retry_context(repo_dir: str, manifest: str, agent: str, attempt: int) -> None:
    """Print what a failed agent's next attempt should be told."""
    answer(retry_context(load(manifest).manifest, agent, attempt))
