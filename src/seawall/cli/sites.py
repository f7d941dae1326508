"""The repository that a command about waves works in."""

import os

from seawall.cli.output import complain
from seawall.waves.site import Site


def site_of_program(path: str) -> Site:
    """A program runs in the repository that holds it, wherever the command is given."""
    from seawall.waves.program.reader import load_program

    load_program(path)  # says if there is no such file
    return Site.at(os.path.dirname(path), os.environ, complain)


def site_for(directory: str = ".", manifest: str = "", *, quiet: bool = False) -> Site:
    progress = (lambda _line: None) if quiet else complain
    return Site.at(directory, os.environ, progress, manifest=manifest)
