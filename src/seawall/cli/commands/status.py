import click

from seawall.cli.options import json_option
from seawall.cli.output import complain, say, say_json, say_table
from seawall.cli.sites import site_for, site_of_program
from seawall.waves.plan.locating import resolve
from seawall.waves.program.progress import ProgramStatus, pending_programs, status_of_program
from seawall.waves.program.reader import load_program, program_named
from seawall.waves.status import Status, pending_statuses, status_of


@click.command()
@click.argument("plan", default="")
@json_option
def status(plan: str, as_json: bool) -> None:
    """Show each agent's progress, what blocks, and what to do next.

    PLAN is the slug or the path of a plan or a program. Without it, all that is pending is shown.
    """
    site = site_for()
    programs, statuses = [], []
    if not plan:
        programs, statuses = pending_programs(site), pending_statuses(site)
    elif path := program_named(plan, "."):
        programs = [status_of_program(site_of_program(path), load_program(path))]
    else:
        named = resolve(".", plan).plan
        statuses = [status_of(site.home_of(named.path), named)]
    if as_json:
        say_json({"plans": statuses, "programs": programs})
        return
    shown: list[ProgramStatus | Status] = [*programs, *statuses]
    for position, each in enumerate(shown):
        if position:
            say()
        if isinstance(each, ProgramStatus):
            _say_program(each)
        else:
            say_status(each)
    if not (programs or statuses):
        complain("No pending plan to show.")


def _say_program(status: ProgramStatus) -> None:
    tiers = status.tier_statuses
    tier = f", tier {status.current_tier} of {len(tiers)}" if status.current_tier else ""
    say(f"The program {status.program_slug}: {status.state}{tier}")
    rows = [
        (
            str(tier.number),
            each.slug,
            f"{each.waves_landed} of {each.total_waves}" if each.total_waves else "-",
            "landed" if tier.complete else each.status,
        )
        for tier in tiers
        for each in tier.impl_statuses
    ]
    say_table([("Tier", "Plan", "Waves", "Status"), *rows], indent="  ")
    say(f"Next: {status.next_step}")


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
