"""Filling the templates. Every value is escaped, and made printable first."""

import os
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from seawall.core.durations import duration
from seawall.core.errors import SeawallError
from seawall.core.text import printable, shorten
from seawall.reports import wording
from seawall.reports.dashboard.board import DENIALS_KEPT, Board
from seawall.reports.dashboard.charts import context_plot
from seawall.reports.stats import rule_stats, session_stats, stats_of
from seawall.reports.tallies import EFFECTS
from seawall.reports.timeline import Sessions

_ROWS_SHOWN = 300
_ACTIVE_SECONDS = 300


class Pages:
    def __init__(
        self, board: Board, sessions: Sessions, summaries: Mapping[str, str], token: str
    ) -> None:
        self._board = board
        self._sessions = sessions
        self._summaries = summaries
        self._token = token
        self._templates = Environment(
            loader=PackageLoader("seawall.reports.dashboard"),
            autoescape=True,
            finalize=_as_text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals |= {
            "url": self._url,
            "names": board.names,
            "effects": EFFECTS,
            "now": time.time,
        }
        self._templates.filters |= {
            "ago": _ago,
            "basename": os.path.basename,
            "clock": wording.local_time,
            "duration": duration,
            "is_recent": lambda when: time.time() - wording.epoch_seconds(when) < _ACTIVE_SECONDS,
            "many": wording.many,
            "ms": wording.milliseconds,
            "number": "{:,}".format,
            "one_line": wording.one_line,
            "shorten": shorten,
            "tokens": wording.tokens,
            "within": _within,
        }

    def listing(self, name: str, *, in_full: bool) -> str:
        board = self._board
        with board.lock:
            version = board.refresh()
            stats = stats_of(board.tally)
            silent = sorted(board.tally.rule_ms.keys() - board.tally.rules.keys())
            return self._render(
                name,
                version,
                stats=stats,
                silent=[rule_stats(rule, board.tally, stats.tool_calls) for rule in silent],
                summaries=self._summaries,
                denials=list(board.denials),
                denials_kept=DENIALS_KEPT,
                plans=board.plans.newest_first(),
                limit=None if in_full else _ROWS_SHOWN,
            )

    def session(self, name: str, *, in_full: bool) -> str | None:
        with self._board.lock:
            version = self._board.refresh()
            if name not in self._board.tally.sessions:
                return None
            stats = session_stats(name, self._board.tally.sessions[name])
        try:
            timeline = self._sessions.timeline(name, since=stats.first)
        except SeawallError:  # its part of the journal has been deleted since
            return None
        hidden = 0 if in_full else max(0, len(timeline.items) - _ROWS_SHOWN)
        plot = context_plot(timeline)
        return self._render(
            "session", version, session=stats, timeline=timeline, plot=plot, hidden=hidden
        )

    def missing(self) -> str:
        return self._render("missing", self._board.refresh())

    def _render(self, page: str, version: int, **values: Any) -> str:
        template = self._templates.get_template(f"{page}.html")
        return template.render(page=page, version=version, scope=self._board.selection, **values)

    def _url(self, *path: str, **query: str) -> str:
        """The token goes in each address: a cookie would reach every other port of this host."""
        address = "/".join(quote(part, safe="") for part in path)
        return f"/{address}?{urlencode({'token': self._token, **query})}"


def _as_text(value: object) -> object:
    """Controls that reorder or hide text are shown by their codes."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(printable(line.expandtabs(4)) for line in value.split("\n"))
    return value


def _within(text: str, project: str) -> str:
    """With the project's own paths made relative."""
    return text.replace(f"{project}/", "") if len(project) > 1 else text


def _ago(when: str) -> str:
    minutes = int(time.time() - wording.epoch_seconds(when)) // 60
    if minutes >= 24 * 60:
        return wording.local_time(when, "%b %d, %H:%M")
    return (
        f"{minutes // 60} h ago"
        if minutes >= 60
        else f"{minutes} min ago"
        if minutes > 0
        else "now"
    )
