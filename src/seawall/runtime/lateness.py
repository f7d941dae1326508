"""Findings that reach the agent with a later event than the one that raised them."""

from msgspec.structs import replace

from seawall.api import Context
from seawall.config.policy import Policy
from seawall.core.events import Event
from seawall.core.findings import Finding
from seawall.core.modes import Mode, Strength


def collect(ctx: Context[Event], policy: Policy) -> list[Finding]:
    """What has waited for this agent, under the modes now in force, if the event can carry it."""
    room = ctx.host.abilities(ctx.event).advice_limit
    return [
        replace(finding, strength=rule.mode.limit(finding.strength))
        for finding in (ctx.mail.take(room) if room else ())
        if (rule := policy.rules.get(finding.rule)) and rule.mode is not Mode.OFF
    ]


def postpone(findings: list[Finding], ctx: Context[Event]) -> list[Finding]:
    """Post the advice that must wait. The rest are this event's."""
    if not ctx.event_id or ctx.host.abilities(ctx.event).advice_limit:
        return findings
    return [finding for finding in findings if not _is_posted(finding, ctx)]


def _is_posted(finding: Finding, ctx: Context[Event]) -> bool:
    if not (finding.may_wait and finding.strength is Strength.ADVICE):
        return False
    try:
        ctx.mail.post(finding)
    except OSError:  # then the user hears it now
        return False
    return True
