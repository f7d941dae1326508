import click

from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves import preparing


@command
@manifest_argument
@wave_option
@click.option("--merge-target", default="", metavar="BRANCH", help="The branch to land on.")
@click.option("--commit-baseline", is_flag=True, help="First commit all uncommitted work.")
@click.option("--commit-state/--no-commit-state", default=True, help="First commit the manifest.")
@click.option("--skip-critic", is_flag=True, help="Go on without a critic's review.")
@click.option("--no-cache", is_flag=True, help="Run gates that have passed before.")
@click.option("--json-only", is_flag=True, help="Print no progress.")
@click.option("--no-workspace-setup", is_flag=True, help="Give the worktrees no dependencies.")
@click.option("--no-gowork", is_flag=True, expose_value=False, help="Accepted; has no effect.")
def prepare_wave(
    repo_dir: str,
    manifest: str,
    wave: int,
    merge_target: str,
    commit_baseline: bool,
    commit_state: bool,
    skip_critic: bool,
    no_cache: bool,
    json_only: bool,
    no_workspace_setup: bool,
) -> None:
    """Check a wave, then give each agent a worktree and a brief.

    This approves the plan's commands and owners. Run again, it keeps the agents' work.
    """
    options = preparing.Options(
        target=merge_target,
        commit_baseline=commit_baseline,
        commit_state=commit_state,
        critic=not skip_critic,
        use_cache=not no_cache,
        set_up=not no_workspace_setup,
    )
    site = site_for(repo_dir, manifest, quiet=json_only)
    answer(preparing.prepare_wave(site, manifest, wave, options))
