from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for, wave_option
from seawall.waves.analysis.integration import record_integration


@command
@manifest_argument
@wave_option
def validate_integration(repo_dir: str, manifest: str, wave: int) -> None:
    """Find a landed wave's unused exports and unmet wiring, and record them."""
    result = record_integration(manifest, root_for(manifest), wave)
    answer(result, ok=result["valid"], next_step="Connect each gap, then run this again.")
