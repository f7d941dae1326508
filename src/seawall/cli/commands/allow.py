import os

import click

from seawall.cli.options import json_option
from seawall.cli.output import say, say_json, say_table
from seawall.store.store import Store
from seawall.system.dirs import Dirs


@click.command()
@click.argument("code", required=False)
@click.option("--remove", metavar="CODE", help="Withdraw an exception.")
@json_option
def allow(code: str | None, remove: str | None, as_json: bool) -> None:
    """Let a refused call through from now on, or list such exceptions.

    CODE is shown with the refusal. The exception holds for that very call, in that directory,
    and for the rules that refused it. If the team has locked one of them, it holds only once.
    """
    waivers = Store(Dirs(dict(os.environ)), strict=True).waivers
    if remove:
        waivers.revoke(remove)
    if code:
        waivers.allow(code, once=False)
    lasting = waivers.lasting()
    if as_json:
        say_json(lasting)
    elif lasting:
        say("Always allowed:")
        say_table([(a.code, ", ".join(a.rules), a.directory, a.subject) for a in lasting], "  ")
    else:
        say("There are no lasting exceptions.")
