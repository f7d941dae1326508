import os

import click

from seawall.cli.output import complain
from seawall.cli.polywave.parts import answer, command, root_for, to_live_path
from seawall.waves.analysis.stubs import record_stubs, scan_files


@command
@click.argument("files", nargs=-1)
@click.option(
    "--append-impl",
    "manifest",
    callback=to_live_path,
    metavar="MANIFEST",
    help="Record the hits in this plan. With no FILES, scan those that the wave reported.",
)
@click.option("--wave", type=click.IntRange(min=1), metavar="N", help="The wave to record for.")
def scan_stubs(
    repo_dir: str, files: tuple[str, ...], manifest: str | None, wave: int | None
) -> None:
    """List lines that look unfinished. Finding some is not a failure."""
    for file in files:
        if not os.path.isfile(os.path.join(repo_dir, file)):
            complain(f"Warning: there is no file {file}")
    if manifest and wave:
        answer(record_stubs(manifest, wave, repo_dir if files else root_for(manifest), files))
    elif manifest:
        raise click.UsageError("--append-impl needs --wave.")
    elif files:
        answer(scan_files(repo_dir, files))
    else:
        raise click.UsageError("Name the files to scan.")
