from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves.checks import check_freeze


@command
@manifest_argument
def freeze_check(repo_dir: str, manifest: str) -> None:
    """Check that the contracts and scaffolds are as they were when the wave was prepared."""
    result = check_freeze(site_for(repo_dir, manifest), manifest)
    next_step = "Change them back, or approve the change by running prepare-wave again."
    answer(result, ok=not result["violations"], next_step=next_step)
