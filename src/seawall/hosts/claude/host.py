"""Claude Code as a Host."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from seawall.core.errors import SeawallError
from seawall.core.tools import Tool
from seawall.git.project import Project
from seawall.hosts.claude import (
    faults,
    locations,
    neighbours,
    payloads,
    replies,
    settings,
    skills,
    subagents,
    tools,
)
from seawall.hosts.claude.equipment import ClaudeEquipment
from seawall.hosts.claude.memory import ClaudeMemory
from seawall.hosts.claude.transcripts import ClaudeTranscripts
from seawall.hosts.equipment import Equipment
from seawall.hosts.host import SHARED_FLAG, Env, HookCommand, Installed, SettingsScope
from seawall.hosts.memory import Memory
from seawall.hosts.payload import decode_object, object_at
from seawall.hosts.transcripts import Transcripts
from seawall.system.dirs import LOCATING_VARIABLES
from seawall.system.files import Stamp, peek_text, stamp


class ClaudeCode:
    name = "claude"
    title = "Claude Code"
    equipment: Equipment = ClaudeEquipment()
    memory: Memory = ClaudeMemory()
    transcripts: Transcripts = ClaudeTranscripts()

    read_event = staticmethod(payloads.read_event)
    abilities = staticmethod(replies.abilities)
    write_reply = staticmethod(replies.write_reply)
    is_denial = staticmethod(replies.is_denial)
    settings_files = staticmethod(locations.settings_files)
    settings_paths = staticmethod(locations.settings_paths)
    with_hooks = staticmethod(settings.with_hooks)
    without_hooks = staticmethod(settings.without_hooks)
    with_scripts = staticmethod(neighbours.with_scripts)
    without_scripts = staticmethod(neighbours.without_scripts)
    same_settings = staticmethod(settings.same_settings)
    weakening = staticmethod(faults.weakening)
    has_skill = staticmethod(skills.has_skill)
    with_worktree_hook = staticmethod(settings.with_worktree_hook)
    shell_profile = staticmethod(locations.shell_profile)
    with_launch = staticmethod(subagents.with_launch)
    origin_of = staticmethod(subagents.origin_of)
    definition_of = staticmethod(subagents.definition_of)

    def shell_payload(self, command: str, cwd: str, session_id: str) -> bytes:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        event = {"hook_event_name": "PreToolUse", "session_id": session_id, "cwd": cwd}
        return msgspec.json.encode(event | call)

    def kind_of(self, tool: str) -> Tool:
        return tools.read_tool_call({"tool_name": tool}, "/").kind

    def inspect(self, text: str, hook: HookCommand) -> Installed:
        parsed = settings.parse(text)
        groups = _before_tools(parsed)
        return Installed(
            commands=_commands(groups),
            sees_all_tools=any(map(settings.is_unconditional, groups)),
            is_current=settings.is_current(parsed, hook),
            faults=list(faults.faults(parsed)),
        )

    def installed_command(self, project: Project, env: Env) -> list[str]:
        every = sorted(
            self._all_settings(project, env), key=lambda s: s[0] != SettingsScope.PROJECT
        )
        found = [command for _, _, values in every for command in _commands(_before_tools(values))]
        return found[-1] if found else []

    def shared_command(self) -> HookCommand:
        from seawall.hosts.claude.shared import shared_command

        return shared_command()

    def has_shared_hooks(self, project: Project) -> bool:
        path = f"{project.root}/.claude/settings.json"
        return bool(version := stamp(path)) and _has_shared_hooks(path, version)

    def project_sets(self, variable: str, project: Project, env: Env) -> bool:
        paths = self.settings_paths(project, env)
        return any(
            variable in object_at(_read_settings(path, stamp(path)), "env")
            for path in paths
            if path.startswith((f"{project.root}/.claude/", f"{project.main_root}/.claude/"))
        )

    def hooks_disabled_by(self, project: Project, env: Env) -> str:
        disabled = ""
        for scope, path, values in self._all_settings(project, env):
            if isinstance(values.get("disableAllHooks"), bool):
                disabled = f"disableAllHooks in {path}" if values["disableAllHooks"] else ""
            if scope is SettingsScope.MANAGED and values.get("allowManagedHooksOnly") is True:
                disabled = f"allowManagedHooksOnly in {path}"
        return disabled

    def policy_moved_by(self, project: Project, env: Env) -> str:
        moves = (
            f"env.{name} in {path}"
            for scope, path, values in self._all_settings(project, env)
            for name, value in object_at(values, "env").items()
            if scope is SettingsScope.PROJECT
            and name in LOCATING_VARIABLES
            and value != env.get(name)
        )
        return next(moves, "")

    def mcp_auto_enabled_in(self, project: Project, env: Env) -> str:
        found = ""
        for _, path, values in self._all_settings(project, env):
            if "enableAllProjectMcpServers" in values:
                found = path if values["enableAllProjectMcpServers"] is True else ""
        return found

    def _all_settings(
        self, project: Project, env: Env
    ) -> Iterator[tuple[SettingsScope, str, settings.Settings]]:
        for scope, path in self.settings_files(project, env).items():
            if version := stamp(path):
                yield scope, path, _read_settings(path, version)


def _before_tools(values: settings.Settings) -> list[dict[str, Any]]:
    return [group for event, group in settings.our_groups(values) if event == "PreToolUse"]


def _commands(groups: list[dict[str, Any]]) -> list[list[str]]:
    handlers = (handler for group in groups for handler in group["hooks"])
    return [[str(word) for word in (each.get("command"), *each["args"])] for each in handlers]


@lru_cache(maxsize=64)
def _has_shared_hooks(path: str, version: Stamp) -> bool:
    commands = _commands(_before_tools(_read_settings(path, version)))
    return any(SHARED_FLAG in word for command in commands for word in command)


@lru_cache(maxsize=64)
def _read_settings(path: str, _version: Stamp) -> settings.Settings:
    try:
        return decode_object(peek_text(path).encode())
    except SeawallError:  # the host ignores such a file too
        return {}
