import click

from seawall.cli.options import host_option
from seawall.runtime import launcher


@click.command()
@host_option
def hook(host: str) -> None:
    """Answer one event, given as JSON on standard input.

    It prints one JSON object or nothing, and always exits 0.
    """
    launcher.main(["--host", host])
