import click

from seawall.cli.output import say
from seawall.cli.polywave.parts import answer, command, manifest_argument, root_for
from seawall.waves.plan.critic import critic_prompt, record_review
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.reader import load


@command
@manifest_argument
@click.option("--backend", default="", metavar="agent-tool", help="Print the critic's prompt.")
@click.option("--skip", "--no-review", is_flag=True, help="Record PASS with no review.")
def run_critic(repo_dir: str, manifest: str, backend: str, skip: bool) -> None:
    """Print the prompt for a critic, or record that the review is skipped."""
    if skip:
        report = record_review(manifest, "PASS", "The review was skipped on request.")
        answer({"verdict": report.verdict, "summary": report.summary, "saved": True})
    elif backend == "agent-tool":
        for line in critic_prompt(load(manifest), root_for(manifest)).splitlines():
            say(line)
    else:
        raise PlanError(
            "polywave-tools calls no model.",
            "Give an agent the prompt that `--backend agent-tool` prints, or use `--skip`.",
        )
