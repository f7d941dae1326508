from seawall.cli.polywave.parts import answer, command, manifest_argument, verdict_option
from seawall.waves.plan.critic import change_verdict


@command
@manifest_argument
@verdict_option
def set_critic_verdict(repo_dir: str, manifest: str, verdict: str) -> None:
    """Change the verdict of the critic's review, and keep the rest."""
    previous = change_verdict(manifest, verdict)
    answer({"impl_path": manifest, "old_verdict": previous, "new_verdict": verdict})
