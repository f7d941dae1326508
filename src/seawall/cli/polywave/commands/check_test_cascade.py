from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.analysis.cascades import orphaned_tests
from seawall.waves.analysis.readiness import Check
from seawall.waves.analysis.sources import Sources
from seawall.waves.plan.reader import load


@command
@manifest_argument
def check_test_cascade(repo_dir: str, manifest: str) -> None:
    """Find tests that a contract's new signature will break, and that nobody owns."""
    plan = load(manifest)
    gaps = orphaned_tests(Sources.of_plan(plan, root_for(manifest)), plan.manifest)
    answer(Check(not gaps, gaps), ok=not gaps, next_step="Give each of these tests an owner.")
