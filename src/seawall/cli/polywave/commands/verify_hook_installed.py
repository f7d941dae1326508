import click

from seawall.cli.polywave.parts import answer, command
from seawall.cli.sites import site_for
from seawall.waves.checks import verify_guard


@command
@click.argument(
    "worktree", required=False, type=click.Path(exists=True, file_okay=False, resolve_path=True)
)
@click.option("--wave", type=int, expose_value=False, metavar="N", help="Accepted; no effect.")
def verify_hook_installed(repo_dir: str, worktree: str | None) -> None:
    """Check that Git would run the commit guard in a worktree."""
    result = verify_guard(site_for(worktree or repo_dir), worktree or repo_dir)
    answer(result, ok=result["valid"], next_step="Run `polywave-tools install-hooks`.")
