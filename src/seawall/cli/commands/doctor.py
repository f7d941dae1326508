import click

from seawall.cli.options import host_option, json_option
from seawall.cli.output import say, say_json, say_table
from seawall.install.doctor import are_guards_live, diagnose
from seawall.install.surroundings import Surroundings


@click.command()
@host_option
@json_option
def doctor(host: str, as_json: bool) -> int:
    """Check that the guards are live; exit 1 if they are not."""
    checks = diagnose(Surroundings.here(host))
    is_live = are_guards_live(checks)
    if as_json:
        say_json({"live": is_live, "checks": checks})
    else:
        say_table([(check.status, check.name, check.detail) for check in checks])
        say("The guards are live." if is_live else "The guards are not live.")
    return 0 if is_live else 1
