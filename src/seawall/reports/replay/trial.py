"""Two policies judging the same events. A rule that is alike in both is run once."""

from collections.abc import Iterator
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from seawall.api import Rule
from seawall.config.policy import Policy, RulePolicy
from seawall.config.settings import Settings
from seawall.core.events import Event, ToolEvent
from seawall.core.findings import Fate, Finding, Outcome, note
from seawall.core.modes import Mode, Strength
from seawall.core.tools import Tool
from seawall.git.project import Project, find_project
from seawall.install.surroundings import Surroundings
from seawall.reports.replay.past import Memory, PastContext
from seawall.runtime.settling import settle
from seawall.store.store import Store

_NO_OBJECTION = Outcome()


class _Seat(Struct, frozen=True):
    """A rule with its options, and its mode in each policy."""

    rule: Rule
    candidate: Mode
    today: Mode


class Judgement(Struct, frozen=True):
    context: PastContext
    candidate: list[Finding]
    today: list[Finding]


def speaks(rule: RulePolicy) -> bool:
    return rule.mode is not Mode.OFF and type(cast(Rule, rule.options)).check is not Rule.check


def is_replayable(rule: RulePolicy) -> bool:
    return not rule.spec.needs_past_files and rule.spec.pack != "waves"


class Trial:
    """For one agent's events, in their order."""

    def __init__(self, here: Surroundings, candidate: Policy, today: Policy) -> None:
        new, old = _replayed(candidate), _replayed(today)
        is_set_alike = replace(candidate.settings, preset=today.settings.preset) == today.settings
        seats = []
        for name, rule in new.items():
            is_alike = is_set_alike and name in old and old[name].options == rule.options
            mode_today = old.pop(name).mode if is_alike else Mode.OFF
            seats.append(_Seat(cast(Rule, rule.options), rule.mode, mode_today))
        rest = [_Seat(cast(Rule, rule.options), Mode.OFF, rule.mode) for rule in old.values()]
        self._benches = [_Bench(here, candidate.settings, seats)]
        self._benches += [_Bench(here, today.settings, rest)] if rest else []

    def judge(self, event: Event, branch: str) -> Judgement | None:
        """None if no rule of either policy has anything to say."""
        judgement = None
        for bench in self._benches:
            if own := bench.judge(event, branch):
                judgement = judgement or Judgement(own.context, own.candidate, [])
                judgement.today.extend(own.today)
        return judgement


def _replayed(policy: Policy) -> dict[str, RulePolicy]:
    return {name: r for name, r in policy.rules.items() if speaks(r) and is_replayable(r)}


class _Bench:
    """Rules that share their state."""

    def __init__(self, here: Surroundings, settings: Settings, seats: list[_Seat]) -> None:
        self._here = here
        self._settings = settings
        self._seats = seats
        self._store = Store(here.dirs)  # never opened: the context has no id and its own state
        self._memory: Memory = {}
        self._projects: dict[str, Project] = {}
        self._subscribers: dict[tuple[type[Event], Tool], tuple[list[_Seat], list[Rule]]] = {}

    def judge(self, event: Event, branch: str) -> Judgement | None:
        key = (type(event), event.tool.kind if isinstance(event, ToolEvent) else Tool.OTHER)
        seats, concluders = self._subscribers.get(key) or self._subscribe(key)
        if not seats:
            return None
        ctx = self._context(event, branch)
        found: list[tuple[_Seat, Finding]] = []
        for seat in seats:
            try:
                for finding in seat.rule.check(ctx):
                    found.append((seat, finding))
            except Exception as error:
                found.append((seat, _crash(error)))
        if not (found or concluders):
            return None
        candidate = (
            list(_capped((seat.rule, seat.candidate, f) for seat, f in found)) if found else []
        )
        outcome = settle(candidate, None, ctx) if candidate and concluders else _NO_OBJECTION
        for rule in concluders:
            try:
                rule.conclude(ctx, outcome)
            except Exception as error:
                candidate.append(replace(_crash(error), rule=rule.id))
        if not (found or candidate):
            return None
        return Judgement(ctx, candidate, list(_capped((s.rule, s.today, f) for s, f in found)))

    def _subscribe(self, key: tuple[type[Event], Tool]) -> tuple[list[_Seat], list[Rule]]:
        kind, tool = key
        seats = [
            seat
            for seat in self._seats
            if issubclass(kind, seat.rule.events) and tool in (seat.rule.tools or (tool,))
        ]
        concluders = [s.rule for s in seats if type(s.rule).conclude is not Rule.conclude]
        return self._subscribers.setdefault(key, (seats, concluders))

    def _context(self, event: Event, branch: str) -> PastContext:
        here = self._here
        event.cwd = event.cwd or here.cwd
        if event.cwd not in self._projects:
            self._projects[event.cwd] = find_project(event.cwd, event.project_dir)
        ctx = PastContext(
            event,
            event_id="",
            env=here.env,
            host=here.host,
            project=self._projects[event.cwd],
            settings=self._settings,
            dirs=here.dirs,
            store=self._store,
        )
        ctx.memory, ctx.branch = self._memory, branch
        return ctx


def _capped(found: Iterator[tuple[Rule, Mode, Finding]]) -> Iterator[Finding]:
    for rule, mode, finding in found:
        if mode is not Mode.OFF:
            meant = finding.strength
            yield replace(finding, rule=rule.id, strength=mode.limit(meant), meant=meant)


def _crash(error: Exception) -> Finding:
    return replace(note(f"It crashed: {type(error).__name__}: {error}"), fate=Fate.CRASHED)


def effect_of(finding: Finding, ctx: PastContext) -> str:
    """What the host would have done with it at this event."""
    if finding.strength is Strength.NOTE:
        return "note"
    can = ctx.host.abilities(ctx.event)
    if finding.blocks and can.deny:
        return "ask" if finding.strength is Strength.QUESTION and can.ask else "deny"
    return "rewrite" if finding.strength is Strength.OBJECTION and can.rewrite else "advise"
