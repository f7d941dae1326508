import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import verifying
from seawall.waves.gates import failures


@command
@manifest_argument
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="Merge its branches first.")
@click.option("--no-cache", is_flag=True, help="Run gates that have passed before.")
def run_gates(repo_dir: str, manifest: str, wave: int | None, no_cache: bool) -> None:
    """Run the pre-merge gates: on a wave's merged branches, or else in this checkout."""
    site = site_for(repo_dir, manifest)
    results = verifying.run_gates(site, manifest, wave, use_cache=not no_cache)
    failed = failures(results)
    answer(results, ok=not failed, next_step=f"{failed} Correct that, then run this again.")
