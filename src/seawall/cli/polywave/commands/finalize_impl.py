from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.analysis.verification import finalize_plan


@command
@manifest_argument
def finalize_impl(repo_dir: str, manifest: str) -> None:
    """Add verification commands to the tasks that have none."""
    result = finalize_plan(manifest, root_for(manifest))
    last = result.final_validation or result.validation
    answer(result, ok=result.success, next_step=last.next_step)
