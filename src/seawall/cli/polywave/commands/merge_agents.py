import click

from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves.finalizing import merge_wave


@command
@manifest_argument
@wave_option
@click.option("--merge-target", default="", metavar="BRANCH", help="The branch to land on.")
def merge_agents(repo_dir: str, manifest: str, wave: int, merge_target: str) -> None:
    """Land a wave as finalize-wave does, but leave its worktrees and branches."""
    answer(merge_wave(site_for(repo_dir, manifest), manifest, wave, merge_target))
