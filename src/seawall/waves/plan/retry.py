"""What to do about an agent that failed, and what to tell its next attempt."""

import re

from msgspec import Struct

from seawall.core.text import shorten
from seawall.waves.plan.brief import fenced
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.model import Manifest, Reaction

_PAUSE = Reaction("pause", 0)
_USUAL_REACTIONS = {
    "transient": Reaction("retry", 2),
    "fixable": Reaction("send-fix-prompt", 1),
    "timeout": Reaction("retry", 1),
}
_ADVICE = {
    "timeout": "Commit what is there first, then do only what the task cannot do without.",
    "fixable": "Apply the fix that the notes describe.",
}
# The first that matches names the class.
_CLASSES = {
    "import_error": (
        r"ModuleNotFoundError|ImportError|cannot find (module|package)|unresolved import"
        r"|no required module|import cycle",
        "Check each import against the contracts and the project's dependencies.",
    ),
    "type_error": (
        r"TypeError|type mismatch|mismatched types|cannot use .* as|undefined:|is not assignable",
        "Compare your signatures with the contracts, letter by letter.",
    ),
    "build_error": (
        r"SyntaxError|syntax error|build failed|could not compile|compilation",
        "Run the build by itself, and fix its first error first.",
    ),
    "test_failure": (
        r"--- FAIL|AssertionError|\btests? fail|\d+ failed|FAILED \S+::",
        "Run one failing test by itself, and fix the code rather than the test.",
    ),
    "lint_error": (r"\b(lint|vet|ruff|eslint|clippy)\b", "Run the linter on your own files."),
    "unknown": ("", "Run the verification again, and start from its first failure."),
}


class RetryContext(Struct, frozen=True):
    agent_id: str
    attempt_number: int
    failure_type: str
    action: str
    max_attempts: int
    error_class: str
    error_excerpt: str
    prior_notes: str
    suggested_fixes: list[str]
    prompt_text: str


def reaction_to(manifest: Manifest, failure_type: str) -> Reaction:
    """The plan's own reaction or the usual one, always with a number of attempts."""
    usual = _USUAL_REACTIONS.get(failure_type, _PAUSE)
    chosen = manifest.reactions.get(failure_type, usual)
    if chosen.action not in ("retry", "send-fix-prompt"):
        return _PAUSE
    if chosen.max_attempts is None:
        return Reaction(chosen.action, usual.max_attempts or 1)
    return chosen


def retry_context(manifest: Manifest, agent_id: str, attempt: int) -> RetryContext:
    manifest.agent(agent_id)
    if (report := manifest.completion_reports.get(agent_id)) is None:
        raise PlanError(f"Agent {agent_id} has no report.", "Start it with its brief alone.")
    failure_type = report.failure_type or "escalate"
    reaction = reaction_to(manifest, failure_type)
    excerpt = shorten(f"{report.verification}\n{report.notes}".strip(), 2000)
    error_class, fix = next(
        (name, fix) for name, (signs, fix) in _CLASSES.items() if re.search(signs, excerpt, re.I)
    )
    fixes = list(filter(None, (_ADVICE.get(failure_type), fix)))
    paragraphs = (
        f"## Attempt {attempt} of agent {agent_id}",
        f"The last attempt ended {report.status} ({failure_type}). Build on what it committed.",
        excerpt and f"It reported:\n\n{fenced(excerpt)}",
        "\n".join(f"- {each}" for each in fixes),
    )
    return RetryContext(
        agent_id=agent_id,
        attempt_number=attempt,
        failure_type=failure_type,
        action=reaction.action,
        max_attempts=reaction.max_attempts or 0,
        error_class=error_class,
        error_excerpt=excerpt,
        prior_notes=report.notes,
        suggested_fixes=fixes,
        prompt_text="\n\n".join(filter(None, paragraphs)) + "\n",
    )
