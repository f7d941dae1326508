import click

from seawall.cli.commands.status import say_status
from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves.plan.reader import load
from seawall.waves.status import status_of


@command
@manifest_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def agent_status(repo_dir: str, manifest: str, as_json: bool) -> None:
    """Show each agent's commits and report."""
    status = status_of(site_for(repo_dir, manifest), load(manifest))
    if as_json:
        answer(status)
    else:
        say_status(status)
