import click

from seawall.cli.polywave.parts import Json, answer, command, manifest_argument, verdict_option
from seawall.waves.plan.critic import record_review
from seawall.waves.plan.remarks import AgentReview


@command
@manifest_argument
@verdict_option
@click.option("--summary", required=True, help="The review in a sentence or two.")
@click.option("--issue-count", type=click.IntRange(min=0), help="Default: the issues listed.")
@click.option(
    "--agent-reviews",
    type=Json(list[AgentReview]),
    default="[]",
    help="A list of {agent_id, verdict, issues: [{check, severity, description}]}.",
)
def set_critic_review(
    repo_dir: str,
    manifest: str,
    verdict: str,
    summary: str,
    issue_count: int | None,
    agent_reviews: list[AgentReview],
) -> None:
    """Record the critic's review."""
    report = record_review(manifest, verdict, summary, agent_reviews, issue_count)
    answer(
        {
            "verdict": report.verdict,
            "issue_count": report.issue_count,
            "reviewed_at": report.reviewed_at,
            "saved": True,
        }
    )
