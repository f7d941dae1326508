from seawall.cli.polywave.parts import answer, command
from seawall.cli.sites import site_for
from seawall.waves.status import interrupted


@command
def resume_detect(repo_dir: str) -> None:
    """List the plans that have been started and not closed."""
    answer(interrupted(site_for(repo_dir)))
