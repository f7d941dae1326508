"""What a rule is written against."""

from seawall.api.context import Context
from seawall.api.rule import Rule, Situation, described
from seawall.core.agents import Agent, Role
from seawall.core.findings import (
    Audience,
    Finding,
    Outcome,
    advice,
    note,
    objection,
    question,
    rewrite,
)
from seawall.core.modes import Mode, Preset
from seawall.core.patterns import Pattern, SlowPatternError
from seawall.core.tools import Tool

__all__ = [
    "Agent",
    "Audience",
    "Context",
    "Finding",
    "Mode",
    "Outcome",
    "Pattern",
    "Preset",
    "Role",
    "Rule",
    "Situation",
    "SlowPatternError",
    "Tool",
    "advice",
    "described",
    "note",
    "objection",
    "question",
    "rewrite",
]
