import os

import click

from seawall.cli.polywave.parts import agent_option, answer, command, manifest_argument
from seawall.waves.amending import Amender


@command
@manifest_argument
@agent_option
@click.option("--prompt", required=True, help="The agent's whole task.")
def update_agent_prompt(repo_dir: str, manifest: str, agent: str, prompt: str) -> None:
    """Replace an agent's task, and keep its work and its report."""
    Amender(manifest, repo_dir, os.environ).set_task(agent, prompt)
    answer({"agent": agent, "updated": True})
