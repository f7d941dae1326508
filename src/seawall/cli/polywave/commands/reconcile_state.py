from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves.status import reconcile


@command
@manifest_argument
def reconcile_state(repo_dir: str, manifest: str) -> None:
    """Set the plan's state to what Git shows."""
    answer(reconcile(site_for(repo_dir, manifest), manifest))
