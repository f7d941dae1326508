from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves import verifying


@command
@manifest_argument
@wave_option
def verify_commits(repo_dir: str, manifest: str, wave: int) -> None:
    """Check that every agent of a wave has committed."""
    result = verifying.verify_commits(site_for(repo_dir, manifest), manifest, wave)
    answer(result, ok=result["all_valid"], next_step="Have each agent commit on its own branch.")
