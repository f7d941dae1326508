import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves.closing import close_plan


@command
@manifest_argument
@click.option("--date", default="", metavar="YYYY-MM-DD", help="Default: today.")
def close_impl(repo_dir: str, manifest: str, date: str) -> None:
    """Archive a plan, add it to docs/CONTEXT.md, and commit both."""
    answer(close_plan(site_for(repo_dir, manifest), manifest, date))
