"""What the rest of Seawall needs from a host."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Any, Protocol

from msgspec import Struct

from seawall.core.events import Event
from seawall.core.findings import Abilities, Outcome
from seawall.core.tools import Launch, Tool
from seawall.git.project import Project
from seawall.hosts.equipment import Equipment
from seawall.hosts.memory import Memory
from seawall.hosts.transcripts import Transcripts

Env = dict[str, str]

HOOK_MARK = "seawall.runtime.launcher"
"""Stands in the arguments of every hook entry that Seawall has ever written."""
SHARED_FLAG = "--shared"
"""Tells the hook that an entry which a team has committed started it."""


class SettingsScope(StrEnum):
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"
    MANAGED = "managed"


class HookCommand(Struct, frozen=True):
    argv: Sequence[str]
    at_session_start: Sequence[str]  # the same, but able to say that Python has gone
    before_tools: Sequence[str] = ()  # if that differs


class Installed(Struct, frozen=True):
    """What one settings file holds of ours."""

    commands: list[list[str]]  # the distinct argv of our entries before a tool call
    sees_all_tools: bool
    is_current: bool  # installing again would change nothing
    faults: list[str]  # why the host would not run them


class Origin(Struct, frozen=True):
    """Where a subagent came from. What cannot be told is empty."""

    launch_id: str = ""  # of the tool call that started it
    parent: str = ""  # the subagent that made that call


class Definition(Struct, frozen=True):
    """A type of subagent, as a file of the user's or the project's describes it."""

    text: str
    is_isolated: bool


class Host(Protocol):
    name: str
    title: str
    equipment: Equipment
    memory: Memory
    transcripts: Transcripts

    def read_event(self, payload: bytes, env: Env, cwd: str) -> Event:
        """Raises SeawallError if the payload is no event at all."""

    def abilities(self, event: Event) -> Abilities: ...

    def write_reply(self, event: Event, outcome: Outcome) -> bytes: ...

    def shell_payload(self, command: str, cwd: str, session_id: str) -> bytes:
        """What the host would send before it ran a command."""

    def kind_of(self, tool: str) -> Tool:
        """What the tool of this name does, as far as the name tells."""

    def is_denial(self, reply: bytes) -> bool:
        """Whether the host would refuse a tool call on this reply."""

    def settings_files(self, project: Project, env: Env) -> dict[SettingsScope, str]:
        """In rising order of precedence."""

    def settings_paths(self, project: Project, env: Env) -> set[str]:
        """Every file whose settings could reach a session in this project."""

    def with_hooks(self, text: str, hook: HookCommand) -> str:
        """A settings file with our entries. Raises SeawallError if it cannot be parsed."""

    def without_hooks(self, text: str) -> str: ...

    def without_scripts(self, text: str, scripts: Collection[str]) -> str:
        """A settings file without the entries that run a script of one of these names."""

    def with_scripts(self, text: str, scripts: Collection[str], source: str) -> str:
        """The same file with those entries as another has them."""

    def with_worktree_hook(self, text: str, argv: Sequence[str]) -> str:
        """A settings file in which this command makes the host's worktrees; for none, the host."""

    def installed_command(self, project: Project, env: Env) -> list[str]:
        """The argv of our entries in the settings; a repository's own count last."""

    def shared_command(self) -> HookCommand:
        """One that is fit to commit, and speaks where Seawall is not installed."""

    def has_shared_hooks(self, project: Project) -> bool: ...

    def project_sets(self, variable: str, project: Project, env: Env) -> bool:
        """Whether settings that may have come with the repository give hooks this variable."""

    def same_settings(self, first: str, second: str) -> bool: ...

    def inspect(self, text: str, hook: HookCommand) -> Installed: ...

    def hooks_disabled_by(self, project: Project, env: Env) -> str:
        """The setting, if any, that turns all our hooks off, and where it is."""

    def policy_moved_by(self, project: Project, env: Env) -> str:
        """The setting, if any, by which the repository points hooks at other directories."""

    def weakening(self, before: str, after: str) -> str:
        """How a change to a settings file would weaken our hooks, if it would."""

    def mcp_auto_enabled_in(self, project: Project, env: Env) -> str:
        """The settings file, if any, that starts every repository's MCP servers unasked."""

    def has_skill(self, name: str, project: Project, env: Env) -> bool: ...

    def shell_profile(self, env: Env) -> str:
        """At session start: the script, if any, that the host will run before each command."""

    def with_launch(self, given: dict[str, Any], launch: Launch, launch_id: str) -> dict[str, Any]:
        """The input of a call for this subagent, marked so that `origin_of` can find it."""

    def origin_of(self, event: Event, agent_id: str) -> Origin: ...

    def definition_of(self, agent_type: str, project: Project, env: Env) -> Definition | None: ...
