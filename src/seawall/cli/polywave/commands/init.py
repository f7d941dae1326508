import click

from seawall.cli.output import say
from seawall.cli.polywave.parts import command
from seawall.waves.plan.settings import write_config


@command
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="The same as --repo-dir.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init(repo_dir: str, repo: str | None, force: bool) -> None:
    """Write polywave.config.json."""
    say(f"Wrote {write_config(repo or repo_dir, force=force)}")
