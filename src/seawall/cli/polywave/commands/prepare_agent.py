import click

from seawall.cli.polywave.parts import agent_option, answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves import preparing


@command
@manifest_argument
@wave_option
@agent_option
@click.option("--no-worktree", is_flag=True, help="Work on the target itself, unverified.")
def prepare_agent(repo_dir: str, manifest: str, wave: int, agent: str, no_worktree: bool) -> None:
    """Give one agent its worktree and brief."""
    site = site_for(repo_dir, manifest)
    answer(preparing.prepare_agent(site, manifest, wave, agent, in_worktree=not no_worktree))
