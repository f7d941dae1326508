from seawall.cli.polywave.parts import (
    answer,
    command,
    fix_option,
    manifest_argument,
    root_for,
    wave_option,
)
from seawall.waves.analysis.readiness import check_readiness


@command
@manifest_argument
@wave_option
@fix_option
def pre_wave_validate(repo_dir: str, manifest: str, wave: int, fix: bool) -> None:
    """Validate a plan, and check that a wave's call sites and tests have owners."""
    result = check_readiness(manifest, root_for(manifest), wave, fix=fix)
    answer(result, ok=result.passed, next_step=result.next_step)
