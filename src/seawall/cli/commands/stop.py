import os

import click

from seawall.api.jobs.orders import stop_jobs
from seawall.cli.output import say
from seawall.runtime.residents import stop_residents
from seawall.system.dirs import Dirs


@click.command()
def stop() -> None:
    """End the resident process and any background jobs.

    The guards stay on, and the next event starts it again.
    """
    dirs = Dirs(dict(os.environ))
    pids = stop_residents(dirs)
    for pid in pids:
        say(f"Stopped the resident, process {pid}.")
    if not pids:
        say("No resident is running.")
    for pid in stop_jobs(dirs):
        say(f"Stopped a background job, process {pid}.")
