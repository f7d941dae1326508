import os

from seawall.cli.polywave.parts import answer, command
from seawall.waves import checks


@command
def verify_install(repo_dir: str) -> None:
    """Check that waves can run here. `seawall doctor` checks the agent's hook."""
    result = checks.verify_install(repo_dir, os.environ)
    answer(result, ok=result["verdict"] != "FAIL", next_step="Correct the check that failed.")
