"""What a rule is written against."""

from seawall.api.context import Context
from seawall.api.rule import Rule, described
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
from seawall.core.tools import Tool

__all__ = [
    "Agent",
    "Audience",
    "Context",
    "Finding",
    "Mode",
    "Outcome",
    "Preset",
    "Role",
    "Rule",
    "Tool",
    "advice",
    "described",
    "note",
    "objection",
    "question",
    "rewrite",
]
