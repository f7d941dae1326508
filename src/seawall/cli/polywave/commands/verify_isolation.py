import os

import click

from seawall.cli.polywave.parts import answer, command
from seawall.waves import checks


@command
@click.option("--branch", required=True, metavar="BRANCH", help="The agent's branch.")
@click.option("--cwd", metavar="DIR", help="The worktree. Default: the repository directory.")
def verify_isolation(repo_dir: str, branch: str, cwd: str | None) -> None:
    """Check that this is a worktree, on the given branch."""
    result = checks.verify_isolation(cwd or repo_dir, os.environ, branch)
    answer(result, ok=result["ok"], next_step="Change to the worktree that your brief names.")
