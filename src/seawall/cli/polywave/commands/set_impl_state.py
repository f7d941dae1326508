import os

import click

from seawall.cli.polywave.parts import answer, command, manifest_argument
from seawall.waves.amending import Amender
from seawall.waves.plan.states import State


@command
@manifest_argument
@click.option("--state", type=click.Choice(State), required=True)
@click.option("--commit", is_flag=True, help="Commit the plan, and nothing else.")
@click.option("--commit-msg", default="", help="The commit's message.")
def set_impl_state(
    repo_dir: str, manifest: str, state: State, commit: bool, commit_msg: str
) -> None:
    """Move a plan to a state that may follow its present one."""
    amender = Amender(manifest, repo_dir, os.environ)
    previous, sha = amender.change_state(state, commit=commit, message=commit_msg)
    result = {"previous_state": previous, "new_state": state, "committed": bool(sha)}
    answer(result | {"commit_sha": sha} if sha else result)
