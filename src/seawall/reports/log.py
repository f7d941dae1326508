"""The journal as a stream, for `seawall log`."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice

from seawall.core.text import shorten
from seawall.store.journal import Entry, Journal

_POLL_SECONDS = 0.1


def entries(
    journal: Journal, wanted: Callable[[Entry], bool], last: int, *, follow: bool
) -> Iterator[Entry]:
    sizes = journal.sizes()
    yield from reversed(list(islice(filter(wanted, journal.newest_first(sizes)), last)))
    while follow:
        yield from filter(wanted, journal.since(sizes))
        time.sleep(_POLL_SECONDS)


def headline(entry: Entry) -> str:
    try:
        when = datetime.fromisoformat(entry.time).astimezone().strftime("%m-%d %H:%M:%S")
    except ValueError:
        when = entry.time
    who = entry.session[:8] + (f"/{entry.agent[:6]}" if entry.agent else "")
    what = " ".join(filter(None, (entry.event, entry.tool, shorten(entry.subject, 160))))
    return f"{when}  {who:8}  {entry.decision:4}  {what}"


def remarks(entry: Entry) -> Iterator[str]:
    for finding in entry.findings:
        yield f"{finding.rule} ({finding.strength}): {finding.message}"
    if entry.code:
        yield f"seawall allow-once {entry.code}"
