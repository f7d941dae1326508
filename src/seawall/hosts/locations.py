"""Where the hosts keep their settings. All are here, for an agent of one can edit another's."""

import sys
from enum import StrEnum
from functools import lru_cache

from seawall.git.project import Project
from seawall.system.dirs import home_of
from seawall.system.files import Stamp, peek_text, stamp

HOOK_MARK = "seawall.runtime.launcher"
"""Stands in every hook entry that Seawall has ever written."""

_ON_MAC = sys.platform == "darwin"
_CLAUDE_MANAGED = "/Library/Application Support/ClaudeCode" if _ON_MAC else "/etc/claude-code"
_GEMINI_MANAGED = "/Library/Application Support/GeminiCli" if _ON_MAC else "/etc/gemini-cli"
# The files that bear on hooks: in the user's directory, and in a checkout's.
_GUARDED = {
    "claude": (("settings.json",), ("settings.json", "settings.local.json")),
    "codex": (("hooks.json", "config.toml", ".env"), ("hooks.json", "config.toml")),
    "gemini": (("settings.json", "trustedFolders.json", ".env"), ("settings.json", ".env")),
}


class SettingsScope(StrEnum):
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"
    MANAGED = "managed"


def user_directory(host: str, env: dict[str, str]) -> str:
    if host == "gemini":
        return f"{env.get('GEMINI_CLI_HOME') or home_of(env)}/.gemini"
    variable = "CODEX_HOME" if host == "codex" else "CLAUDE_CONFIG_DIR"
    return env.get(variable) or f"{home_of(env)}/.{host}"


def shared_hook_file(host: str, project: Project) -> str:
    root = project.main_root if host == "codex" else project.root
    return f"{root}/.{host}/{_GUARDED[host][1][0]}"


def hook_files(host: str, project: Project, env: dict[str, str]) -> dict[SettingsScope, str]:
    """Only Claude Code has a personal file in a project. Elsewhere the project's serves as one."""
    shared = shared_hook_file(host, project)
    files = {
        SettingsScope.USER: f"{user_directory(host, env)}/{_GUARDED[host][0][0]}",
        SettingsScope.PROJECT: shared,
        SettingsScope.LOCAL: shared,
    }
    if host == "claude":
        files[SettingsScope.LOCAL] = f"{project.main_root}/.claude/settings.local.json"
        files[SettingsScope.MANAGED] = f"{_CLAUDE_MANAGED}/managed-settings.json"
    elif host == "gemini":
        chosen = env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        files[SettingsScope.MANAGED] = chosen or f"{_GEMINI_MANAGED}/settings.json"
    return files


def guarded_files(host: str, project: Project, env: dict[str, str]) -> set[str]:
    """This host's, and those of each other host for which Seawall is installed."""
    guarded: set[str] = set()
    for each, (of_user, of_checkout) in _GUARDED.items():
        files = set(hook_files(each, project, env).values())
        if each == host or any(map(_holds_our_hooks, files)):
            homes = {user_directory(each, env), f"{home_of(env)}/.{each}"}
            checkouts = {project.root, project.main_root}  # a session may be started in either
            guarded |= files
            guarded.update(f"{home}/{name}" for home in homes for name in of_user)
            guarded.update(f"{root}/.{each}/{name}" for root in checkouts for name in of_checkout)
            if each == "gemini":  # which gives hooks the variables in it
                guarded.update(f"{root}/.env" for root in checkouts)
    return guarded


def _holds_our_hooks(path: str) -> bool:
    return bool(version := stamp(path)) and _has_mark(path, version)


@lru_cache(maxsize=64)
def _has_mark(path: str, _version: Stamp) -> bool:
    return HOOK_MARK in peek_text(path)
