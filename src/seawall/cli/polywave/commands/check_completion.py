from seawall.cli.polywave.parts import agent_option, answer, command, manifest_argument
from seawall.waves.plan.model import Report
from seawall.waves.plan.reader import load
from seawall.waves.plan.reports import has_commit


@command
@manifest_argument
@agent_option
def check_completion(repo_dir: str, manifest: str, agent: str) -> None:
    """Say whether an agent has reported."""
    reports = load(manifest).manifest.completion_reports
    report = reports.get(agent, Report())
    answer(
        {
            "found": agent in reports,
            "agent_id": agent,
            "status": report.status,
            "has_commit": has_commit(report),
            "files_changed": report.files_changed,
        },
        ok=agent in reports,
        next_step=f"Agent {agent} reports with `polywave-tools set-completion`.",
    )
