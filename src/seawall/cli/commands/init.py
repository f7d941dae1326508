import os

import click

from seawall.cli.options import dry_run_option, host_option, yes_option
from seawall.cli.output import complain, confirm, say, say_diff, say_table
from seawall.config.loading import config_path
from seawall.core.modes import Preset
from seawall.git.project import PROJECT_CONFIG
from seawall.hosts.host import SettingsScope
from seawall.install.doctor import are_guards_live, diagnose
from seawall.install.hooks import Hooks
from seawall.install.starter import plan_config, write_config
from seawall.install.surroundings import Surroundings
from seawall.waves.analysis.commands import detect_commands


@click.command()
@click.option("--preset", type=click.Choice([p.value for p in Preset]), help="The rules' modes.")
@click.option("--user", is_flag=True, help="Guard all your projects, not just this one.")
@host_option
@dry_run_option
@yes_option
def init(preset: str | None, user: bool, host: str, dry_run: bool, yes: bool) -> None:
    """Install the hook and write a starting config.

    The hook goes into this project's personal settings, which are kept out of Git. A seawall.toml
    that is already there is neither replaced nor trusted.
    """
    here = Surroundings.here(host)
    hooks = Hooks(here, SettingsScope.USER if user else SettingsScope.LOCAL)
    changes = hooks.plan_install()
    path = here.dirs.user_config if user else config_path(here.project, PROJECT_CONFIG)
    commands = {} if user or os.path.lexists(path) else detect_commands(here.project.root)
    if commands and not dry_run:
        say("Found these commands, which rules may run:")
        say_table(list(commands.items()), indent="  ")
    use_commands = bool(commands) and (yes or dry_run or confirm("Trust them?"))
    config = plan_config(
        path, Preset(preset) if preset else None, commands, use_commands=use_commands
    )
    if dry_run:
        say_diff(line for change in (config, *changes) for line in change.diff())
        return

    hooks.back_up()
    if config.is_needed:
        write_config(here, config)
        say(f"Wrote {config.path}")
    for change in changes:
        change.apply()
        say(f"Wrote {change.path}")
    checks = diagnose(here)
    for check in checks:
        if check.status != "ok" and check.name != "last call":
            complain(f"Warning: {check.detail}")
    if are_guards_live(checks):
        where = "all your projects" if user else here.project.root
        say(f"Seawall guards {here.host.title} in {where}.")
    else:
        complain("The guards are not live yet. Mend this, then run `seawall doctor`.")
