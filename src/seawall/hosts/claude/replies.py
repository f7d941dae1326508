"""Outcomes, as Claude Code reads them.

It drops the whole reply, a denial included, if `hookEventName` is missing or a field is null.
"""

import os
from typing import Any

import msgspec

from seawall.core import events
from seawall.core.events import Event
from seawall.core.findings import Abilities, Decision, Outcome
from seawall.core.text import well_formed

_ADVICE_LIMIT = 10_000  # beyond it the model gets a preview and a file name

_ADVISES = Abilities(advice_limit=_ADVICE_LIMIT)
_HOLDS = Abilities(deny=True)  # advice here would force another turn
_ABILITIES: dict[type[Event], Abilities] = {
    events.PreToolUse: Abilities(deny=True, ask=True, rewrite=True, advice_limit=_ADVICE_LIMIT),
    events.PreSkillShellCommand: Abilities(deny=True),
    events.PostToolUse: Abilities(deny=True, rewrite=True, advice_limit=_ADVICE_LIMIT),
    events.UserPromptSubmit: Abilities(deny=True, advice_limit=_ADVICE_LIMIT),
    events.PostToolUseFailure: _ADVISES,
    events.PostToolBatch: _ADVISES,
    events.TaskNotification: _ADVISES,
    events.SessionStart: _ADVISES,
    events.SubagentStart: _ADVISES,
    events.Stop: _HOLDS,
    events.SubagentStop: _HOLDS,
    events.TaskCompleted: _HOLDS,
    events.TeammateIdle: _HOLDS,
}


def abilities(event: Event) -> Abilities:
    return _ABILITIES.get(type(event), Abilities())


def is_denial(reply: bytes) -> bool:
    try:
        return bool(
            msgspec.json.decode(reply)["hookSpecificOutput"]["permissionDecision"] == "deny"
        )
    except (ValueError, LookupError, TypeError):
        return False


def write_reply(event: Event, outcome: Outcome) -> bytes:
    if isinstance(event, events.WorktreeCreate):
        return os.fsencode(outcome.worktree)
    reply: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    is_before_tool = isinstance(event, events.PreToolUse)
    if outcome.decision is not Decision.PASS:
        reason = well_formed(outcome.reason)
        if is_before_tool:
            specific = {"permissionDecision": outcome.decision, "permissionDecisionReason": reason}
        else:
            reply = {"decision": "block", "reason": reason}
    if outcome.rewritten is not None:
        specific["updatedInput" if is_before_tool else "updatedToolOutput"] = outcome.rewritten
    if outcome.for_model:
        specific["additionalContext"] = well_formed(outcome.for_model)
    if specific:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if outcome.for_user:
        reply["systemMessage"] = well_formed(outcome.for_user)
    return msgspec.json.encode(reply) if reply else b""
