import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import checks


@command
@manifest_argument
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="Default: the next to land.")
def pre_wave_gate(repo_dir: str, manifest: str, wave: int | None) -> None:
    """Check that a wave could start: the plan, earlier waves, the critic and the scaffolds."""
    result = checks.pre_wave_gate(site_for(repo_dir, manifest), manifest, wave)
    answer(result, ok=result["ready"], next_step="Correct the check that failed.")
