import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import closing


@command
@manifest_argument
@click.option("--date", default="", metavar="YYYY-MM-DD", help="Default: today.")
def mark_complete(repo_dir: str, manifest: str, date: str) -> None:
    """Mark a plan complete and archive it, with no commit."""
    answer(closing.mark_complete(site_for(repo_dir, manifest), manifest, date))
