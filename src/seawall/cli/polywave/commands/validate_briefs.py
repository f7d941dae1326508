from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.analysis import briefs
from seawall.waves.analysis.sources import Sources
from seawall.waves.plan.reader import load


@command
@manifest_argument
def validate_briefs(repo_dir: str, manifest: str) -> None:
    """Check the symbols and line numbers that tasks name against the code."""
    plan = load(manifest)
    result = briefs.validate_briefs(Sources.of_plan(plan, root_for(manifest)), plan.manifest)
    answer(result, ok=result.valid, next_step="Correct each task as its issue suggests.")
