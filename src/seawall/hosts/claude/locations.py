"""Where Claude Code keeps its own files."""

from seawall.hosts.host import Env
from seawall.hosts.locations import user_directory


def config_dir(env: Env) -> str:
    return user_directory("claude", env)
