from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.waves.analysis.checklist import populate_checklist
from seawall.waves.plan.editor import editing


@command
@manifest_argument
def populate_integration_checklist(repo_dir: str, manifest: str) -> None:
    """Add a checklist item for each new handler, component and command."""
    with editing(manifest) as draft:
        added = populate_checklist(draft)
    groups = draft.manifest.post_merge_checklist.groups
    answer({"success": True, "items_added": added, "groups": groups})
