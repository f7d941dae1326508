import os

import click

from seawall.cli.output import say
from seawall.runtime.residents import stop_residents
from seawall.system.dirs import Dirs


@click.command()
def stop() -> None:
    """End the resident process.

    The guards stay on, and the next event starts it again.
    """
    pids = stop_residents(Dirs(dict(os.environ)))
    for pid in pids:
        say(f"Stopped the resident, process {pid}.")
    if not pids:
        say("No resident is running.")
