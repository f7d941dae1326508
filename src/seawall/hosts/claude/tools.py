"""Claude Code's tools, as ToolCalls."""

import os
import re
from typing import Any

from seawall.core.tools import FileEdit, Launch, Span, Tool, ToolCall
from seawall.hosts.claude.subagents import read_launch
from seawall.hosts.payload import list_at, object_at, text_at

_KINDS = {
    **dict.fromkeys(("Bash", "Monitor"), Tool.SHELL),
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), Tool.EDIT),
    **dict.fromkeys(("Grep", "Glob"), Tool.SEARCH),
    **dict.fromkeys(("WebFetch", "WebSearch"), Tool.WEB),
    **dict.fromkeys(("Agent", "Task"), Tool.AGENT),
    "Read": Tool.READ,
    "Skill": Tool.SKILL,
}

# An MCP tool declares nothing of what it does; its name and its keys are all there is to go by.
_MCP_PATH_KEYS = ("path", "file_path", "filePath", "file", "relative_path", "source", "destination")
_MCP_WRITES = r"write|edit|create|delete|remove|move|rename|replace|patch|append|insert"
_MCP_RUNS = r"shell|bash|terminal|process|(?:exec|execute|run)_?command"


def read_tool_call(payload: Any, cwd: str) -> ToolCall:
    name = text_at(payload, "tool_name")
    given = object_at(payload, "tool_input")
    kind = _KINDS.get(name, Tool.MCP if name.startswith("mcp__") else Tool.OTHER)
    server, _, action = name[5:].rpartition("__") if kind is Tool.MCP else ("", "", "")
    if kind is Tool.MCP and "command" in given and re.search(_MCP_RUNS, action.lower()):
        kind = Tool.SHELL
    path = text_at(given, "file_path", "notebook_path", "path")
    paths = [os.path.join(cwd, path)] if path else []
    reads, edits = [], []
    if kind is Tool.READ or (name == "Grep" and given.get("output_mode") == "content"):
        pattern = text_at(given, "glob")
        reads = [*paths, os.path.join(cwd, path, pattern)] if pattern else paths
    elif kind is Tool.EDIT:
        edits = [_edit(path, each) for path in paths for each in list_at(given, "edits") or [given]]
    elif kind is Tool.MCP:
        paths = [os.path.join(cwd, given[key]) for key in _MCP_PATH_KEYS if text_at(given, key)]
        if paths and re.search(_MCP_WRITES, action.lower()):
            edits = [FileEdit(path) for path in paths]
        elif "read" in action.lower():
            reads = paths
    return ToolCall(
        name=name,
        kind=kind,
        id=text_at(payload, "tool_use_id"),
        input=given,
        command=_command(given) if kind is Tool.SHELL else "",
        reads=tuple(reads),
        span=_span(given) if kind is Tool.READ else Span(),
        edits=tuple(edits),
        target=text_at(given, "skill", "url", "pattern", "subagent_type", "query"),
        launch=read_launch(given) if kind is Tool.AGENT else Launch(),
        server=server,
        action=action,
    )


def _span(given: dict[str, Any]) -> Span:
    start, lines = (given.get(key) for key in ("offset", "limit"))
    return Span(
        start if isinstance(start, int) else 0,
        lines if isinstance(lines, int) else 0,
        text_at(given, "pages"),
    )


def _edit(path: str, given: Any) -> FileEdit:
    if old := text_at(given, "old_string"):
        return FileEdit(path, text_at(given, "new_string"), old, bool(given.get("replace_all")))
    return FileEdit(path, text_at(given, "content", "new_string", "new_source"))


def _command(given: dict[str, Any]) -> str:
    if words := list_at(given, "command"):
        import shlex

        return shlex.join(str(word) for word in words)
    return text_at(given, "command")
