from importlib import metadata

from seawall.cli.output import say
from seawall.cli.polywave.parts import command


@command
def version(repo_dir: str) -> None:
    """Print the version."""
    say(f"polywave-tools (seawall) {metadata.version('seawall')}")
