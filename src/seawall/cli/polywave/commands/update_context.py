import click

from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.plan import context
from seawall.waves.plan.reader import load


@command
@manifest_argument
@click.option(
    "--project-root",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="The directory that holds docs/. Default: the plan's repository.",
)
def update_context(repo_dir: str, manifest: str, project_root: str | None) -> None:
    """Add a feature, its interfaces and its decisions to docs/CONTEXT.md."""
    answer(context.update_context(load(manifest), project_root or root_for(manifest)))
