from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.analysis.shared_types import unscaffolded_types
from seawall.waves.analysis.sources import Sources
from seawall.waves.plan.reader import load


@command
@manifest_argument
def detect_shared_types(repo_dir: str, manifest: str) -> None:
    """Suggest scaffolds: new types that two agents of one wave need."""
    found = unscaffolded_types(Sources(root_for(manifest)), load(manifest).manifest)
    answer({"shared_types": found})
