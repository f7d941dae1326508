import click

from seawall.cli.polywave.parts import answer, command, to_live_path
from seawall.cli.sites import site_for
from seawall.waves.cleanup import clean_stale, clean_wave


@command
@click.argument("manifest", required=False, callback=to_live_path)
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="The manifest's wave.")
@click.option("--slug", default="", help="Every wave of this plan.")
@click.option("--all-stale", is_flag=True, help="Every wave that is not under way.")
@click.option("--force", is_flag=True, help="Also remove unlanded work, after saving it.")
def cleanup(
    repo_dir: str, manifest: str | None, wave: int | None, slug: str, all_stale: bool, force: bool
) -> None:
    """Remove agents' worktrees and branches, unless they hold work that has not landed."""
    site = site_for(repo_dir, manifest or "")
    if manifest and wave:
        answer({"wave": wave, "agents": clean_wave(site, manifest, wave, force=force)})
    elif not manifest and (slug or all_stale):
        answer(clean_stale(site, slug, force=force))
    else:
        raise click.UsageError("Give a manifest with --wave, or --slug, or --all-stale.")
