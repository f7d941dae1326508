from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import checks


@command
@manifest_argument
def validate_scaffolds(repo_dir: str, manifest: str) -> None:
    """Check that every scaffold is marked as committed, and is."""
    result = checks.validate_scaffolds(site_for(repo_dir, manifest), manifest)
    next_step = "Commit each scaffold, then set its status to `committed (SHA)`."
    answer(result, ok=result["all_committed"], next_step=next_step)
