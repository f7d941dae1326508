from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.cli.sites import site_for
from seawall.waves import scaffolding
from seawall.waves.plan.reader import load


@command
@manifest_argument
def prepare_scaffolds(repo_dir: str, manifest: str) -> None:
    """Give the scaffold agent a worktree and a brief."""
    seat = scaffolding.prepare_scaffolds(site_for(repo_dir, manifest), manifest).seat
    brief = scaffolding.scaffold_brief(load(manifest))
    answer({"worktree": seat.worktree, "branch": seat.branch, "files": seat.files, "brief": brief})
