import click

from seawall.cli.options import yes_option
from seawall.cli.output import complain, confirm, say, say_diff
from seawall.core.errors import SeawallError
from seawall.install.surroundings import Surroundings
from seawall.install.trusting import approve, proposals


@click.command()
@yes_option
def trust(yes: bool) -> None:
    """Review changes to the project's config, and approve them.

    Until then a project's files can only raise the modes of rules.
    """
    here = Surroundings.here()
    waiting = list(proposals(here))
    if not waiting:
        say("Nothing waits for trust.")
    for proposal in waiting:
        say_diff(proposal.change.diff())
        for problem in proposal.problems:
            complain(f"Warning: {problem}")
        if not (yes or confirm(f"Trust this change to {proposal.name}?")):
            raise SeawallError(f"{proposal.name} was not trusted. Without a terminal, use --yes.")
        approve(here, proposal)
        say(f"Trusted {proposal.change.path}.")
