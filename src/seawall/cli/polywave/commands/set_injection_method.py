import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.waves.plan.editor import editing
from seawall.waves.plan.model import INJECTION_METHODS


@command
@manifest_argument
@click.option("--method", type=click.Choice(INJECTION_METHODS), required=True)
def set_injection_method(repo_dir: str, manifest: str, method: str) -> None:
    """Record how the scout was given its references."""
    with editing(manifest) as draft:
        draft.set(("injection_method",), method)
    answer({"manifest": manifest, "injection_method": method, "saved": True})
