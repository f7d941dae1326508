"""Trying one rule on made-up events. Nothing that an event names is run or written."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from seawall.api import Context, Finding, Mode, Rule, Tool
from seawall.config.settings import Settings
from seawall.core.events import Event, PreToolUse, ToolEvent
from seawall.core.modes import Strength
from seawall.core.patterns import as_pattern
from seawall.core.tools import FileEdit, ToolCall
from seawall.git.project import find_project
from seawall.hosts import DEFAULT_HOST, host_named
from seawall.own.declaring import declaration_of
from seawall.store.store import Store
from seawall.system.dirs import Dirs


class Result(Struct, frozen=True):
    verdict: str  # pass, note, advise, ask, deny or rewrite
    text: str  # all that the rule said
    findings: tuple[Finding, ...]


class Trial:
    """One rule, in one session in an empty scratch project. What the rule raises is let out."""

    def __init__(
        self,
        rule: type[Rule],
        *,
        mode: Mode | str | None = None,
        options: Mapping[str, Any] | None = None,
        project: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        declaration_of(rule)
        if unknown := set(options or ()) - set(rule.__struct_fields__):
            raise TypeError(f"{rule.id} has no option `{min(unknown)}`")
        self._rule = msgspec.convert(options or {}, rule, dec_hook=as_pattern)
        self._mode = Mode(mode or (Mode.ENFORCE if rule.mode == Mode.OFF else rule.mode))
        home = os.path.realpath(tempfile.mkdtemp(prefix="seawall-trial-"))
        weakref.finalize(self, shutil.rmtree, home, ignore_errors=True)
        os.mkdir(f"{home}/project")
        self.root = os.path.realpath(project or f"{home}/project")
        self._env = {"HOME": home, "PATH": os.environ.get("PATH", os.defpath), **(env or {})}
        self._dirs = Dirs({"SEAWALL_HOME": f"{home}/seawall"})
        self._store = Store(self._dirs)

    def shell(self, command: str, **fields: Any) -> Result:
        """The agent runs a command. `fields` are the event's, such as `agent_type`."""
        return self.call(ToolCall(name="shell", kind=Tool.SHELL, command=command), **fields)

    def edit(self, path: str, content: str, **fields: Any) -> Result:
        edits = (FileEdit(os.path.join(self.root, path), content),)
        return self.call(ToolCall(name="edit", kind=Tool.EDIT, edits=edits), **fields)

    def read(self, path: str, **fields: Any) -> Result:
        reads = (os.path.join(self.root, path),)
        return self.call(ToolCall(name="read", kind=Tool.READ, reads=reads), **fields)

    def call(self, tool: ToolCall, **fields: Any) -> Result:
        """As the first of the rule's events that is about a tool."""
        kinds = (kind for kind in self._rule.events if issubclass(kind, ToolEvent))
        return self.event(next(kinds, PreToolUse)(tool=tool, **fields))

    def event(self, event: Event) -> Result:
        usual = {"name": type(event).__name__, "session_id": "trial", "cwd": self.root}
        event = msgspec.structs.replace(
            event, **{name: getattr(event, name) or value for name, value in usual.items()}
        )
        ctx = Context(
            event,
            event_id=os.urandom(8).hex(),
            env=self._env,
            host=host_named(DEFAULT_HOST),
            project=find_project(self.root),
            settings=Settings(),
            dirs=self._dirs,
            store=self._store,
        )
        rule = self._rule
        is_wanted = isinstance(event, tuple(rule.events)) and ctx.tool.kind in (
            rule.tools or set(Tool)
        )
        is_run = is_wanted and self._mode is not Mode.OFF
        findings = tuple(
            msgspec.structs.replace(found, strength=self._mode.limit(found.strength))
            for found in (is_run and self._rule.check(ctx)) or ()
        )
        text = "\n".join(f"{found.message} {found.instead}".strip() for found in findings)
        return Result(_verdict(findings), text, findings)


def _verdict(findings: tuple[Finding, ...]) -> str:
    if not findings:
        return "pass"
    strongest = max(findings, key=lambda found: (found.blocks, found.strength))
    is_rewrite = strongest.strength is Strength.OBJECTION and not strongest.blocks
    return "rewrite" if is_rewrite else strongest.strength.verdict
