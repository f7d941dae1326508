import os
from contextlib import suppress

import click

from seawall.cli.output import complain, say, say_json
from seawall.git.project import find_project
from seawall.reports.log import entries, headline, remarks
from seawall.store.journal import Entry, Journal
from seawall.system.dirs import Dirs


@click.command()
@click.option("--follow", "-f", is_flag=True, help="Keep printing events as they come.")
@click.option("--last", "-n", type=click.IntRange(0), default=50, help="How many (default 50).")
@click.option("--project", metavar="DIR", help="Only the events of the project in DIR.")
@click.option("--findings", is_flag=True, help="Only events at which a rule found something.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each event.")
def log(follow: bool, last: int, project: str | None, findings: bool, as_json: bool) -> None:
    """Show what the agents did, and what the rules said."""
    journal = Journal(Dirs(dict(os.environ)).journal)
    project_id = find_project(project).id if project else None

    def wanted(entry: Entry) -> bool:
        return project_id in (None, entry.project) and (not findings or bool(entry.findings))

    entry = None
    with suppress(KeyboardInterrupt):
        for entry in entries(journal, wanted, last, follow=follow):
            if as_json:
                say_json(entry, one_line=True)
                continue
            say(headline(entry), entry.decision)
            for remark in remarks(entry):
                say(f"    {remark}")
    if entry is None and not follow:
        complain("No events to show.")
