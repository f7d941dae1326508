import os

from seawall.cli.polywave.parts import command
from seawall.cli.sites import site_for
from seawall.git.repository import find_repository
from seawall.waves.commit_check import check_commit


@command
def pre_commit_check(repo_dir: str) -> None:
    """Check an agent's commit: its branch, its files, lint and build. Silent for anyone else."""
    if find_repository(repo_dir):
        check_commit(site_for(repo_dir), os.environ.get("GIT_INDEX_FILE", ""))
