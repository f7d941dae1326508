"""Where Claude Code keeps its settings and skills."""

import sys

from seawall.git.project import Project
from seawall.hosts.host import Env, SettingsScope
from seawall.system.dirs import home_of

_MANAGED = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
_SETTINGS_NAMES = ("settings.json", "settings.local.json")


def config_dir(env: Env) -> str:
    return env.get("CLAUDE_CONFIG_DIR") or f"{home_of(env)}/.claude"


def shell_profile(env: Env) -> str:
    return env.get("CLAUDE_ENV_FILE", "")


def settings_files(project: Project, env: Env) -> dict[SettingsScope, str]:
    return {
        SettingsScope.USER: f"{config_dir(env)}/settings.json",
        SettingsScope.PROJECT: f"{project.root}/.claude/settings.json",
        SettingsScope.LOCAL: f"{project.main_root}/.claude/settings.local.json",
        SettingsScope.MANAGED: f"{_MANAGED}/managed-settings.json",
    }


def settings_paths(project: Project, env: Env) -> set[str]:
    checkouts = (project.root, project.main_root)  # a session may be started in either
    own = (f"{root}/.claude/{name}" for root in checkouts for name in _SETTINGS_NAMES)
    return {*settings_files(project, env).values(), *own}
