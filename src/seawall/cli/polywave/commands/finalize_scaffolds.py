from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves.plan.errors import PlanError
from seawall.waves.scaffolding import land_scaffolds


@command
@manifest_argument
def finalize_scaffolds(repo_dir: str, manifest: str) -> None:
    """Land the scaffolds, verified, and mark them as committed."""
    try:
        answer({"success": True, "commit": land_scaffolds(site_for(repo_dir, manifest), manifest)})
    except PlanError as error:
        gate_output = "\n".join(getattr(error, "__notes__", ()))
        failure = {"success": False, "error": str(error), "gate_output": gate_output}
        answer(failure, ok=False, next_step=error.next_step)
