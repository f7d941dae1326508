import sys

import click

from seawall.cli.options import dry_run_option, host_option, yes_option
from seawall.cli.output import confirm, say, say_diff
from seawall.hosts.host import SettingsScope
from seawall.install.hooks import Hooks
from seawall.install.surroundings import Surroundings
from seawall.runtime.residents import stop_residents


@click.command()
@click.option("--user", is_flag=True, help="Undo `init --user`.")
@host_option
@dry_run_option
@yes_option
def uninstall(user: bool, host: str, dry_run: bool, yes: bool) -> None:
    """Take the hook out again.

    Settings that have not changed since `init` get their old bytes back. Your config files and
    the journal stay.
    """
    here = Surroundings.here(host)
    personal, everywhere = Hooks(here, SettingsScope.LOCAL), Hooks(here, SettingsScope.USER)
    hooks = everywhere if user else personal
    changes = hooks.plan_removal()
    if dry_run:
        say_diff(line for change in changes for line in change.diff())
        return
    if not changes:
        say(f"There is no Seawall hook in {hooks.path}.")
    elif yes or not sys.stdin.isatty() or confirm(f"Remove the hook from {hooks.path}?"):
        for change in changes:
            change.apply()
        hooks.drop_backup()
        stop_residents(here.dirs)
        say(f"Removed the hook from {hooks.path}.")
    if not user and everywhere.are_installed():
        say("It is still on for all your projects. To undo that: seawall uninstall --user")
