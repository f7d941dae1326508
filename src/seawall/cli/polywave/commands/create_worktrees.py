from seawall.cli.polywave.parts import answer, command, manifest_argument, wave_option
from seawall.cli.sites import site_for
from seawall.waves.preparing import Options, prepare_wave


@command
@manifest_argument
@wave_option
def create_worktrees(repo_dir: str, manifest: str, wave: int) -> None:
    """Prepare a wave with no critic, baseline or commit."""
    options = Options(commit_state=False, critic=False, baseline=False)
    prepared = prepare_wave(site_for(repo_dir, manifest), manifest, wave, options)
    answer({"worktrees": prepared.worktrees})
