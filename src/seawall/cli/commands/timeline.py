import os

import click

from seawall.cli.options import json_option
from seawall.cli.output import complain, say, say_json
from seawall.cli.selecting import own_journal
from seawall.core.text import shorten
from seawall.git.project import find_project
from seawall.hosts import DEFAULT_HOST, host_named
from seawall.reports.timeline import AGENT, CALL, Item, Sessions, Timeline, flattened
from seawall.reports.wording import local_time, many, one_line, tokens

_TONES = {"denied": "deny", "refused": "warning", "failed": "warning"}


@click.command()
@click.argument("session", default="")
@json_option
def timeline(session: str, as_json: bool) -> None:
    """Show one session's tool calls, subagents and findings in order.

    SESSION is an id, or its start. Without it, this project's latest is shown.
    """
    sessions = Sessions(own_journal(), host_named(DEFAULT_HOST), dict(os.environ))
    report = sessions.timeline(session or sessions.latest(find_project(os.getcwd())))
    if as_json:
        say_json(report)
        return
    say(_heading(report))
    for depth, item in flattened(report.items):
        _say_item(item, "│ " * depth)
    if report.skipped_lines:
        complain(f"Skipped {many(report.skipped_lines, 'damaged line')} of the transcript.")


def _heading(report: Timeline) -> str:
    calls = sum(item.event == CALL for _, item in flattened(report.items))
    day = f", {local_time(report.items[0].time, '%Y-%m-%d')}" if report.items else ""
    peak = max((reading.tokens for reading in report.context), default=0)
    window = f" of {tokens(report.window)}" if report.window else ""
    context = f", context up to {tokens(peak)}{window}" if peak else ""
    return f"Session {report.session} in {report.project}{day}: {many(calls, 'tool call')}{context}"


def _say_item(item: Item, indent: str) -> None:
    names = {CALL: (item.tool,), AGENT: ("Subagent", item.tool, item.id[:8])}
    what = (*names.get(item.event, (item.event, item.tool)), shorten(one_line(item.subject), 160))
    size = tokens(item.tokens) if item.tokens else ""
    margin = f"{local_time(item.time, '%H:%M:%S'):8} {size:>5} {item.outcome:7} "
    say(margin + indent + " ".join(filter(None, what)), _TONES.get(item.outcome, ""))
    remarks = [f"{each.rule} ({each.strength}): {each.message}" for each in item.findings]
    remarks += [item.error] if item.error else []
    remarks += [f"seawall allow-once {item.code}"] if item.code else []
    for remark in remarks:
        say(f"{'':{len(margin)}}{indent}  {shorten(one_line(remark), 240)}")
