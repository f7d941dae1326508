from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.waves.plan.reader import load
from seawall.waves.plan.reports import reported_overlaps


@command
@manifest_argument
def check_conflicts(repo_dir: str, manifest: str) -> None:
    """List the files that two agents of one wave both report."""
    conflicts = reported_overlaps(load(manifest).manifest)
    answer(
        {"conflict_count": len(conflicts), "conflicts": conflicts},
        ok=not conflicts,
        next_step="Give each file one owner, and have the other agent take its change out.",
    )
