import os

import click

from seawall.cli.output import say
from seawall.store.store import Store
from seawall.store.waivers import ONCE_SECONDS
from seawall.system.dirs import Dirs


@click.command()
@click.argument("code")
def allow_once(code: str) -> None:
    """Let a refused call through, once.

    CODE is shown with the refusal. It holds for that very call, in that directory, for ten
    minutes.
    """
    allowance = Store(Dirs(dict(os.environ)), strict=True).waivers.allow(code, once=True)
    say(f"Allowed once, within {ONCE_SECONDS // 60} minutes, in {allowance.directory}:")
    say(f"  {allowance.subject}")
    say("Tell the agent to try it again.")
