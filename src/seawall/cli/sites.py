"""The repository that a command about waves works in."""

import os

from seawall.cli.output import complain
from seawall.waves.site import Site


def site_for(directory: str = ".", manifest: str = "", *, quiet: bool = False) -> Site:
    progress = (lambda _line: None) if quiet else complain
    return Site.at(directory, os.environ, progress, manifest=manifest)
