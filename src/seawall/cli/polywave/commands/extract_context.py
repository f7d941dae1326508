from seawall.cli.polywave.parts import agent_option, answer, command, manifest_argument
from seawall.waves.plan.brief import context_of
from seawall.waves.plan.reader import load


@command
@manifest_argument
@agent_option
def extract_context(repo_dir: str, manifest: str, agent: str) -> None:
    """Print one agent's part of a plan."""
    answer(context_of(load(manifest), agent))
