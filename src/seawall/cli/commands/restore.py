import os

import click

from seawall.cli.options import dry_run_option, json_option, yes_option
from seawall.cli.output import confirm, say, say_diff, say_json, say_table
from seawall.core.errors import SeawallError
from seawall.core.text import count
from seawall.git.snapshots.restoring import Restorer
from seawall.reports import snapshots


@click.command()
@click.argument("words", nargs=-1, metavar="[ID] [PATH]...")
@click.option("--last", is_flag=True, help="Take the newest that differs from the files now.")
@click.option("--exact", is_flag=True, help="Also remove the files that were made since.")
@click.option("--all", "everywhere", is_flag=True, help="List those of every worktree.")
@dry_run_option
@yes_option
@json_option
def restore(
    words: tuple[str, ...],
    last: bool,
    exact: bool,
    everywhere: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> int:
    """List the snapshots, or bring files back from one.

    With an ID or --last it shows the diff, asks, saves the present state, and restores the PATHs,
    or all files. The index, the stash and the branches stay as they are.
    """
    photographer = snapshots.photographer_at(".", dict(os.environ))
    if not (words or last):
        if yes or exact or dry_run:
            raise click.UsageError("Name a snapshot by its ID, or with --last.")
        _list(snapshots.catalogue(photographer, of_all_worktrees=everywhere), everywhere, as_json)
        return 0
    restorer = Restorer(photographer, words if last else words[1:], exact=exact)
    plan = restorer.plan(restorer.last() if last else restorer.named(words[0]))
    if not as_json:
        if plan.paths and (dry_run or not yes):
            say_diff(restorer.diff(plan).split("\n"))
        for line in snapshots.describe_plan(plan):
            say(line)
    is_due = bool(plan.paths) and not dry_run
    if is_due:
        if not (yes or confirm(f"Restore {count(len(plan.paths), 'file')}?")):
            raise SeawallError("Nothing was restored. Without a terminal, use --yes.")
        plan = restorer.restore(plan)
    if as_json:
        say_json(snapshots.restored(plan, is_done=is_due))
    elif is_due:
        undoing = f"seawall restore {plan.present.id} --exact"
        say(f"Restored {count(len(plan.paths), 'file')}. To take that back: {undoing}")
    elif not plan.paths:
        say("There is nothing to bring back from this one. `seawall restore` lists the others.")
    return int(bool(plan.skipped) and not dry_run)


def _list(found: list[snapshots.Listed], everywhere: bool, as_json: bool) -> None:
    if as_json:
        say_json(found)
    elif found:
        rows = [[*each.cells(), each.checkout if everywhere else ""] for each in found]
        say_table([["ID", "TAKEN", "BRANCH", "BEFORE", "CHECKOUT" if everywhere else ""], *rows])
        for line in snapshots.remarks_on(found):
            say(line, "warning")
    else:
        say("No snapshots yet. One is taken at each prompt, and before a command that deletes.")
