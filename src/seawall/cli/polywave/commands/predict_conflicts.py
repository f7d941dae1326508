from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves import verifying


@command
@manifest_argument
@wave_option
def predict_conflicts(repo_dir: str, manifest: str, wave: int) -> None:
    """Merge a wave's branches off to the side, and list the conflicts."""
    result = verifying.predict_conflicts(site_for(repo_dir, manifest), manifest, wave)
    next_step = "Merge the target into each of those branches, or take the change back."
    answer(result, ok=not result["conflicts"], next_step=next_step)
