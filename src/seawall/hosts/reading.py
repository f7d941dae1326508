"""What reading any host's payloads takes. Fields that are unknown or wrongly typed are left out."""

import os
import re
from functools import cache
from typing import Any

from msgspec.structs import replace

from seawall.core.events import Event
from seawall.core.tools import FileEdit, Tool, ToolCall
from seawall.hosts.payload import list_at, object_at, text_at

_OPTIONAL = {"tool_response": (str, dict, list), "exit_status": int}  # whose default is None

# An MCP tool declares nothing of what it does; its name and its keys are all there is to go by.
_MCP_PATH_KEYS = ("path", "file_path", "filePath", "file", "relative_path", "source", "destination")
_MCP_WRITES = r"write|edit|create|delete|remove|move|rename|replace|patch|append|insert"
_MCP_RUNS = r"shell|bash|terminal|process|(?:exec|execute|run)_?command"


def event_of(kind: type[Event], given: dict[str, Any]) -> Event:
    fields = _field_types(kind).items()
    return kind(**{key: given[key] for key, type_ in fields if isinstance(given.get(key), type_)})


def directory_at(mapping: Any, key: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, text_at(mapping, key).replace("\0", "")))


def command_in(given: dict[str, Any]) -> str:
    if words := list_at(given, "command"):
        import shlex

        return shlex.join(str(word) for word in words)
    return text_at(given, "command")


def as_mcp(call: ToolCall, server: str, action: str, cwd: str) -> ToolCall:
    """A call of which only the name, id and input are known, as one to an MCP server."""
    given, verb = call.input, action.lower()
    call = replace(call, kind=Tool.MCP, server=server, action=action)
    if "command" in given and re.search(_MCP_RUNS, verb):
        return replace(call, kind=Tool.SHELL, command=command_in(given))
    paths = tuple(os.path.join(cwd, given[key]) for key in _MCP_PATH_KEYS if text_at(given, key))
    if paths and re.search(_MCP_WRITES, verb):
        return replace(call, edits=tuple(map(FileEdit, paths)))
    return replace(call, reads=paths) if "read" in verb else call


def plain_call(payload: Any, cwd: str) -> ToolCall:
    """A call that is none of the host's own tools. `mcp__server__action` names an MCP server's."""
    name, given = text_at(payload, "tool_name"), object_at(payload, "tool_input")
    target = text_at(given, "skill", "url", "pattern", "subagent_type", "query")
    call = ToolCall(name=name, id=text_at(payload, "tool_use_id"), input=given, target=target)
    if not name.startswith("mcp__"):
        return call
    server, _, action = name[5:].rpartition("__")
    return as_mcp(call, server, action, cwd)


def text_of(content: Any) -> str:
    """The text in a result: a string, a part with `text`, or a list of either."""
    parts = content if isinstance(content, list) else [content]
    texts = (part if isinstance(part, str) else text_at(part, "text") for part in parts)
    return "\n".join(filter(None, texts))


def has_failed(exit_status: int | None, output: str) -> bool:
    """A silent 1 is an answer, as from `grep` or `test`."""
    return bool(exit_status) and (exit_status != 1 or bool(output.strip()))


@cache
def _field_types(kind: type[Event]) -> dict[str, Any]:
    blank = kind()
    types = {name: type(getattr(blank, name)) for name in kind.__struct_fields__}
    return {name: _OPTIONAL.get(name, type_) for name, type_ in types.items()}
