import click

from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves import finalizing


@command
@manifest_argument
@wave_option
@click.option("--merge-target", default="", metavar="BRANCH", help="The branch to land on.")
@click.option("--skip-merge", is_flag=True, help="The branches have been merged by hand.")
@click.option("--dry-run", is_flag=True, help="Merge aside and verify; change nothing.")
@click.option("--commit-state", is_flag=True, expose_value=False, help="Accepted; always done.")
@click.option(
    "--cross-repo-verify", is_flag=True, expose_value=False, help="Accepted; always done."
)
def finalize_wave(
    repo_dir: str, manifest: str, wave: int, merge_target: str, skip_merge: bool, dry_run: bool
) -> None:
    """Land a wave: all of it, verified, or none of it."""
    options = finalizing.Options(target=merge_target, skip_merge=skip_merge, dry_run=dry_run)
    answer(finalizing.finalize_wave(site_for(repo_dir, manifest), manifest, wave, options))
