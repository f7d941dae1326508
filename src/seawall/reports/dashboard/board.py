"""All that the pages show of the journal, kept up to date as it grows."""

from collections import deque
from collections.abc import Iterable
from threading import RLock

from seawall.reports.selection import Selection, entries_with
from seawall.reports.tallies import Tally
from seawall.reports.waves import WAVE_EVENTS, Plans
from seawall.store.journal import Entry, Journal

DENIALS_KEPT = 200
_MARKS = ('"decision":"deny"', '"decision":"ask"', '"details":{"plan":', '"details":{"role":')


class Board:
    """Hold `lock` while reading it."""

    def __init__(self, journal: Journal, selection: Selection) -> None:
        self.lock = RLock()
        self.journal = journal
        self.selection = selection
        self._sizes = journal.sizes()
        recent = {path: self._sizes.get(path, 0) for path in journal.sizes(selection.since)}
        self.tally = Tally.of_journal(recent, selection)
        self.denials: deque[Entry] = deque(maxlen=DENIALS_KEPT)  # the newest first
        self.plans = Plans()
        self.names: dict[str, str] = {}  # of the sessions that were agents of a plan
        self._note(entries_with(recent, _MARKS))

    def refresh(self) -> int:
        """The result changes whenever there is something new to show."""
        with self.lock:
            entries = list(self.journal.since(self._sizes))
            self.tally.add(entries)
            self._note(entries)
            return self.tally.events

    def _note(self, entries: Iterable[Entry]) -> None:
        for entry in filter(self.selection.holds, entries):
            if entry.decision != "pass":
                self.denials.appendleft(entry)
            elif entry.event in WAVE_EVENTS:
                self.plans.add(entry)
                if not entry.agent:
                    self.names[entry.session] = entry.subject.removeprefix("the ")
