import click

from seawall.cli.polywave.parts import answer, command
from seawall.cli.sites import site_for
from seawall.waves.cleanup import clean_stale


@command
@click.option("--slug", default="", help="Only this plan's, even if a wave is under way.")
@click.option("--all", is_flag=True, expose_value=False, help="Every plan's, as by default.")
@click.option("--dry-run", is_flag=True, help="List the branches that would be looked at.")
@click.option("--force", is_flag=True, help="Also remove unlanded work, after saving it.")
def cleanup_stale(repo_dir: str, slug: str, dry_run: bool, force: bool) -> None:
    """Remove what is left of waves that are over."""
    answer(clean_stale(site_for(repo_dir), slug, force=force, dry_run=dry_run))
