import os
from collections.abc import Callable
from typing import Any

import click

from seawall.cli.polywave.parts import (
    Json,
    agent_option,
    answer,
    command,
    failure_type_option,
    manifest_argument,
    status_option,
    to_list,
)
from seawall.git.history import resolve
from seawall.git.runner import GitRunner
from seawall.waves.plan.model import Deviation, Report
from seawall.waves.plan.reports import record_report
from seawall.waves.recording import refuse_report_for_another


def _list_option(name: str, what: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        name, multiple=True, callback=to_list, metavar="A,B", help=f"{what}, between commas."
    )


@command
@manifest_argument
@agent_option
@status_option
@failure_type_option
@click.option("--commit", default="", metavar="SHA", help="The last commit, or HEAD.")
@click.option("--branch", default="", help="The agent's branch.")
@click.option("--worktree", default="", metavar="DIR", help="The agent's worktree.")
@_list_option("--files-changed", "Files that were changed")
@_list_option("--files-created", "Files that were created")
@_list_option("--tests-added", "Tests that were added")
@_list_option("--out-of-scope-deps", "Changes needed in others' files")
@click.option(
    "--interface-deviations",
    type=Json(tuple[Deviation, ...]),
    default="[]",
    help="A list of {description, downstream_action_required, affects}.",
)
@click.option("--verification", default="", help="What the checks said: PASS or FAIL.")
@click.option("--notes", default="", help="Anything else that the next reader needs.")
def set_completion(repo_dir: str, manifest: str, agent: str, **fields: Any) -> None:
    """Record an agent's report. From a worktree, it goes to the main checkout's plan."""
    refuse_report_for_another(os.environ, agent)
    if fields["commit"] == "HEAD":  # a host asks before it runs `$(git rev-parse HEAD)`
        fields["commit"] = resolve(GitRunner(repo_dir, os.environ), "HEAD")
    report = Report(**fields)
    record_report(manifest, agent, report)
    answer({"agent": agent, "status": report.status, "saved": True})
