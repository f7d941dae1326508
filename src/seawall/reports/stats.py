"""What the journal adds up to, for `seawall stats` and the dashboard."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from msgspec import Struct

from seawall.core.findings import Decision, Fate
from seawall.reports.tallies import CALL_EVENTS, EFFECTS, RuleTally, SessionTally, Tally

_FULL_PERCENT = 80
_MANY = 5
_EDGES = {"Setup", "SessionStart", "SessionEnd"}


class Spread(Struct, frozen=True):
    median: float
    p95: float
    max: float


class RuleStats(Struct, frozen=True):
    id: str
    fired: int
    per_100_calls: float
    effects: dict[str, int]
    would_block: int
    overridden: int
    crashed: int
    latency_ms: Spread | None


class SessionStats(Struct, frozen=True):
    id: str
    project: str
    first: str
    last: str
    has_ended: bool
    tool_calls: int
    failures: int
    denied: int
    asked: int
    subagents: int
    compactions: int
    peak_tokens: int
    peak_percent: float | None
    concerns: list[str]  # none, if it is healthy


class ContextStats(Struct, frozen=True):
    peak_percent: Spread | None  # over the sessions
    compactions: int


class Stats(Struct, frozen=True):
    events: int
    skipped_lines: int
    tool_calls: int
    denied: int
    asked: int
    latency_ms: Spread | None
    context: ContextStats
    rules: list[RuleStats]
    sessions: list[SessionStats]


def stats_of(tally: Tally) -> Stats:
    """Rules by how often they fired, and sessions from the newest."""
    sessions = [
        session_stats(name, each) for name, each in tally.sessions.items() if not _is_probe(each)
    ]
    sessions.sort(key=lambda session: session.last, reverse=True)
    calls = sum(session.tool_calls for session in sessions)
    rules = [rule_stats(rule, tally, calls) for rule in tally.rules]
    peaks = Counter(each.peak_percent for each in sessions if each.peak_percent is not None)
    return Stats(
        tally.events,
        tally.skipped_lines,
        calls,
        sum(session.denied for session in sessions),
        sum(session.asked for session in sessions),
        spread_of(tally.hook_ms),
        ContextStats(spread_of(peaks), sum(session.compactions for session in sessions)),
        sorted(rules, key=lambda rule: (-rule.fired, rule.id)),
        sessions,
    )


def rule_stats(rule: str, tally: Tally, calls: int) -> RuleStats:
    own = tally.rules.get(rule) or RuleTally()
    fired = sum(own.effects.values())
    return RuleStats(
        rule,
        fired,
        round(100 * fired / calls, 2) if calls else 0.0,
        {effect: own.effects[effect] for effect in EFFECTS.values()},
        own.would_block,
        own.fates[Fate.ALLOWED] + own.fates[Fate.PAUSED],
        own.fates[Fate.CRASHED],
        spread_of(tally.rule_ms.get(rule, {})),
    )


def session_stats(name: str, tally: SessionTally) -> SessionStats:
    events, marks = tally.events, tally.marks
    calls = sum(events[event] for event in CALL_EVENTS)
    failures = events["PostToolUseFailure"]
    signs = {
        "stuck": marks["rule:stuck-loop"],
        "many failures": failures >= max(_MANY, calls / 4),
        "many denials": marks[Decision.DENY] >= max(_MANY, calls / 10),
        "context nearly full": 100 * tally.peak >= _FULL_PERCENT,
        "gave up a hold": marks[Fate.GAVE_UP],
        "a rule crashed": marks[Fate.CRASHED],
        "API error": events["StopFailure"],
    }
    # A session starts again after each compaction, and when it is resumed.
    starts = events["SessionStart"] - events["PostCompact"]
    return SessionStats(
        name,
        tally.project,
        tally.first,
        tally.last,
        events["SessionEnd"] >= max(starts, 1),
        calls,
        failures,
        marks[Decision.DENY],
        marks[Decision.ASK],
        events["SubagentStart"],
        events["PostCompact"],
        tally.peak_tokens,
        round(100 * tally.peak, 1) if tally.peak else None,
        [concern for concern, is_shown in signs.items() if is_shown],
    )


def _is_probe(session: SessionTally) -> bool:
    """It began and ended, and nothing happened."""
    seen = {event for event, number in session.events.items() if number}
    return "SessionEnd" in seen and seen <= _EDGES


def spread_of(counts: Mapping[float, int]) -> Spread | None:
    if not counts:
        return None
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    median, p95 = (values[bisect_left(ranks, share * ranks[-1])] for share in (0.5, 0.95))
    return Spread(median, p95, values[-1])
