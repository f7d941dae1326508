"""The sections of a manifest that comment on the plan: risks, issues, checks and the review."""

from typing import Annotated

from seawall.waves.plan.fields import Section, Text, one_of, required

_LEVELS = ("low", "medium", "high")


class Risk(Section, frozen=True):
    """One way for the plan to fail."""

    scenario: Text = ""
    likelihood: Annotated[str, one_of(*_LEVELS)] = ""
    impact: Annotated[str, one_of(*_LEVELS)] = ""
    mitigation: Text = ""


class PreMortem(Section, frozen=True):
    """How the plan might fail."""

    overall_risk: Annotated[str, one_of(*_LEVELS, code="V015_INVALID_PRE_MORTEM_RISK")] = ""
    rows: tuple[Risk, ...] = ()


class KnownIssue(Section, frozen=True):
    """A fault that was there before the plan."""

    title: Annotated[str, required("V021_KNOWN_ISSUE_MISSING_TITLE")] = ""
    description: str = ""
    status: str = ""
    workaround: str = ""


class ChecklistItem(Section, frozen=True):
    """One thing to check after the merge."""

    description: str = ""
    command: str = ""


class ChecklistGroup(Section, frozen=True):
    """Related things to check."""

    title: str = ""
    items: tuple[ChecklistItem, ...] = ()


class Checklist(Section, frozen=True):
    """What a person checks after the merge."""

    groups: tuple[ChecklistGroup, ...] = ()


class CriticIssue(Section, frozen=True):
    """Something that the critic found in a brief."""

    check: str = ""
    severity: Annotated[str, one_of("error", "warning")] = ""
    description: str = ""
    file: str = ""
    symbol: str = ""


class AgentReview(Section, frozen=True):
    """The critic's view of one brief."""

    agent_id: str = ""
    verdict: str = ""
    issues: tuple[CriticIssue, ...] = ()


class CriticReport(Section, frozen=True):
    """The review of the briefs against the code."""

    verdict: Annotated[str, one_of("PASS", "ISSUES", "SKIPPED")] = ""
    agent_reviews: dict[str, AgentReview] = {}
    summary: str = ""
    reviewed_at: str = ""
    issue_count: int | None = None
