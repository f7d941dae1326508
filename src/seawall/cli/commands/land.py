from collections.abc import Sequence

import click

from seawall.cli.options import json_option, yes_option
from seawall.cli.output import complain, confirm, say, say_json
from seawall.cli.sites import site_for
from seawall.core.text import some_of
from seawall.waves.branches import Landed, land_branches
from seawall.waves.plan.errors import PlanError


@click.command()
@click.argument("branches", nargs=-1, required=True, metavar="BRANCH...")
@click.option("--target", default="", metavar="BRANCH", help="Default: the main checkout's.")
@click.option("--pr", is_flag=True, help="Open a pull request, and leave the target alone.")
@yes_option
@json_option
def land(branches: tuple[str, ...], target: str, pr: bool, yes: bool, as_json: bool) -> None:
    """Merge branches, verify them together, and land all or none.

    The gates are `lint` and `test` under [commands]. If they fail, it says which branches fail
    alone, or which fail only together. A BRANCH may also be a worktree's directory.
    """

    def approve(plan: Landed, gates: Sequence[str]) -> bool:
        complain(f"Into {plan.target}:")
        for line in (*map(str, plan.branches), *(f"gate: {gate}" for gate in gates)):
            complain(f"  {line}")
        return yes or confirm("Verify, push and open a pull request?" if pr else "Verify and land?")

    result = land_branches(site_for(), branches, target, approve, as_request=pr)
    if as_json:
        say_json(result)
    elif not result.success:
        for line in result.output.splitlines():
            complain(line.expandtabs(4))
    elif result.branches:
        names = some_of([offer.name for offer in result.branches], 10)
        say(result.pull_request or f"Landed {names} on {result.target} as {result.commit[:10]}.")
    else:
        say("There is nothing to land.")
    if not result.success:
        raise PlanError(result.error, result.next_step)
