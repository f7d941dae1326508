import click

from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.analysis.readiness import finish_scouting
from seawall.waves.plan.model import INJECTION_METHODS


@command
@manifest_argument
@click.option(
    "--injection-method", type=click.Choice(INJECTION_METHODS), help="Recorded if all passes."
)
def finalize_scout(repo_dir: str, manifest: str, injection_method: str | None) -> None:
    """Correct what is mechanical in a new plan, then run every check of it."""
    result = finish_scouting(manifest, root_for(manifest), injection_method or "")
    answer(result, ok=result.passed, next_step=result.next_step)
