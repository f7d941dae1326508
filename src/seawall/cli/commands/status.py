import click

from seawall.cli.options import json_option
from seawall.cli.output import complain, say, say_json, say_table
from seawall.cli.sites import site_for
from seawall.waves.plan.locating import resolve
from seawall.waves.status import Status, pending_statuses, status_of


@click.command()
@click.argument("plan", default="")
@json_option
def status(plan: str, as_json: bool) -> None:
    """Show each agent's progress, what blocks, and what to do next.

    PLAN is a slug or a path. Without it, every pending plan is shown.
    """
    site = site_for()
    named = resolve(".", plan).plan if plan else None
    statuses = [status_of(site.home_of(named.path), named)] if named else pending_statuses(site)
    if as_json:
        say_json({"plans": statuses})
        return
    for position, each in enumerate(statuses):
        if position:
            say()
        say_status(each)
    if not statuses:
        complain("No pending plan to show.")


def say_status(status: Status) -> None:
    wave = f", wave {status.current_wave} of {status.total_waves}" if status.current_wave else ""
    say(f"{status.impl_slug}: {status.state}{wave}, landing on {status.target}")
    rows = [
        (a.id, str(a.wave), str(a.commit_count), "landed" if a.landed else a.status, a.role)
        for a in status.agents
    ]
    table = [("Agent", "Wave", "Commits", "Status", "Task"), *rows]
    repos = ["Repository", *(agent.repo for agent in status.agents)]
    if len(set(repos[1:])) > 1:
        say_table(
            [(row[0], repo, *row[1:]) for row, repo in zip(table, repos, strict=True)], indent="  "
        )
    else:
        say_table(table, indent="  ")
    for obstacle in status.obstacles:
        say(obstacle.problem, "warning")
    say(f"Next: {status.next_step}")
