import os

import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.waves.amending import Amender
from seawall.waves.plan.amendments import moves_to
from seawall.waves.plan.reader import load
from seawall.waves.plan.solver import earliest_waves


@command
@manifest_argument
@click.option("--dry-run", is_flag=True, help="Show the moves; change nothing.")
def solve(repo_dir: str, manifest: str, dry_run: bool) -> None:
    """Move each agent to the first wave that its dependencies and its files allow."""
    before = load(manifest).manifest
    waves = earliest_waves(before)
    moves = moves_to(before, waves) if dry_run else Amender(manifest, repo_dir, os.environ).solve()
    answer({"assignments": waves, "changes": moves, "written": bool(moves) and not dry_run})
