from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import verifying


@command
@manifest_argument
def verify_build(repo_dir: str, manifest: str) -> None:
    """Run the plan's test and lint commands in this checkout."""
    result = verifying.verify_build(site_for(repo_dir, manifest), manifest)
    has_passed = result["test_passed"] and result["lint_passed"]
    answer(result, ok=has_passed, next_step="Correct what the output shows.")
