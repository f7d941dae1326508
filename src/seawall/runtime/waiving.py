"""Applying a person's pauses and exceptions, and offering the code for a new one."""

from typing import cast
from weakref import proxy

import msgspec
from msgspec.structs import replace

from seawall.api import Context, Rule
from seawall.config.policy import Policy, RulePolicy
from seawall.core.events import Event, PreToolUse
from seawall.core.findings import Decision, Fate, Finding, Outcome
from seawall.core.modes import Mode, Strength
from seawall.core.text import quote
from seawall.store.redaction import redact
from seawall.store.store import Store
from seawall.store.waivers import Waivers, fingerprint
from seawall.system.paths import real


def waive(
    findings: list[Finding], policy: Policy, ctx: Context[Event], waivers: Waivers
) -> list[Finding]:
    """What is waived stays in the journal, as a note."""
    if all(finding.strength is Strength.NOTE for finding in findings):
        return findings
    if waivers.paused_until(ctx.project.id):
        findings = [
            f.noted("Paused", Fate.PAUSED) if _pauses(policy.rules[f.rule], ctx) else f
            for f in findings
        ]
    if isinstance(ctx.event, PreToolUse) and any(finding.blocks for finding in findings):
        allowed = _allowed(policy, ctx, waivers)
        findings = [f.noted("Allowed", Fate.ALLOWED) if f.rule in allowed else f for f in findings]
    return findings


def offer_code(outcome: Outcome, ctx: Context[Event], store: Store) -> Outcome:
    """Show the person how to let a refused call through. The model is not shown the code."""
    is_answerable = outcome.decision is Decision.ASK and ctx.event.attended
    is_refused = outcome.decision is not Decision.PASS and not is_answerable
    if not (is_refused and isinstance(ctx.event, PreToolUse) and ctx.event_id):
        return outcome
    # What was allowed this time must be the next, too, or two rules would take turns to refuse.
    refusing = (f for f in outcome.findings if f.blocks or f.fate is Fate.ALLOWED)
    rules = list(dict.fromkeys(finding.rule for finding in refusing))
    subject = ctx.tool.subject or ctx.tool.name
    # An exception that this try has used up is needed for the next one too.
    used = (finding.rule for finding in outcome.findings if finding.fate is Fate.ALLOWED)
    needed = dict.fromkeys([*rules, *used])
    code = store.waivers.record_refusal(ctx.once(_fingerprint), needed, ctx.event.cwd, subject)
    if not store.database.is_usable:
        return outcome
    offer = (
        f"Seawall stopped {quote(redact(subject, 120))} ({', '.join(rules)}). "
        f"To let it through once: seawall allow-once {code}"
    )
    return replace(outcome, code=code, for_user=f"{offer}\n{outcome.for_user}".rstrip())


class RuleEnforcement:
    def __init__(self, policy: Policy, ctx: Context[Event], store: Store) -> None:
        self._policy = policy
        self._ctx: Context[Event] = proxy(ctx)  # which holds this
        self._store = store

    @property
    def call(self) -> str:
        return self._ctx.once(_fingerprint)

    def mode(self, rule: str) -> Mode:
        ctx, chosen, waivers = self._ctx, self._policy.rules[rule], self._store.waivers
        is_paused = waivers.paused_until(ctx.project.id) and _pauses(chosen, ctx)
        is_lifted = is_paused or rule in _allowed(self._policy, ctx, waivers)
        return Mode.OBSERVE if is_lifted else chosen.mode

    def offer_code(self, rule: str, call: str, directory: str, subject: str) -> str:
        """It also covers the rules that refused the call before, since it was let past those."""
        waivers = self._store.waivers
        rules = dict.fromkeys([*waivers.refused_by(call), rule])
        code = waivers.record_refusal(call, rules, directory, subject)
        return code if self._store.database.is_usable else ""


def _allowed(policy: Policy, ctx: Context[Event], waivers: Waivers) -> tuple[str, ...]:
    locked = (rule for rule, chosen in policy.rules.items() if chosen.is_locked)
    return waivers.redeem(ctx.once(_fingerprint), ctx.event_id, locked)


def _pauses(chosen: RulePolicy, ctx: Context[Event]) -> bool:
    rule = cast(Rule, chosen.options)
    return rule.pausable and not (chosen.is_locked or (rule.guards_waves and ctx.is_wave_agent))


def _fingerprint(ctx: Context[Event]) -> str:
    # A shell call is its command: the model words the description anew each time.
    call = [ctx.tool.name, ctx.tool.command or ctx.tool.input]
    return fingerprint(real(ctx.event.cwd), msgspec.json.encode(call, order="sorted"))
