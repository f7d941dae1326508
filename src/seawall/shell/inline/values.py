"""What an expression may come to, and the library functions that build paths and commands.

A value is text, a number, a list, a dict or a `Reference`. What is not known is None.
"""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from seawall.shell.commands import UNKNOWN

PLACEHOLDER = "_seawall_unknown_"
"""Stands for UNKNOWN while code is parsed, since it is valid both as a name and in a string."""

_MAX_CHARACTERS = 10_000
_FIELD = r"\{(\w*)[^{}]*\}|%[sdr]"


class Reference(Struct, frozen=True):
    """Something from a library, by its dotted name."""

    name: str


def text_of(value: Any) -> str:
    return str(value)[:_MAX_CHARACTERS] if type(value) in (str, int) else UNKNOWN


def joined_path(parts: Sequence[Any]) -> str:
    """Python's way, in which an absolute part drops those before it."""
    texts = [text_of(part) for part in parts]
    return os.path.join(*texts) if texts else "."


def formatted(template: str, values: Sequence[Any], named: dict[str, Any]) -> str:
    """`template.format(...)` or `template % values`."""
    rest = iter(values)

    def fill(field: re.Match[str]) -> str:
        numbered = {str(number): value for number, value in enumerate(values)}
        return text_of((numbered | named).get(field[1]) if field[1] else next(rest, None))

    return text_of(re.sub(_FIELD, fill, template))


def method_of_text(text: str, name: str, given: Sequence[Any], named: dict[str, Any]) -> Any:
    """Paths are text too, so these are also the methods of `pathlib.Path`."""
    match name, given:
        case "split", []:
            return text.split()
        case "split", [str(separator)] if separator:
            return text.split(separator)
        case "join", [list(items)]:
            return text_of(text.join(map(text_of, items)))
        case "format", _:
            return formatted(text, given, named)
        case "joinpath", _:
            return joined_path([text, *given])
        case "strip" | "trim", []:
            return text.strip()
        case "resolve" | "absolute" | "as_posix" | "toString" | "encode", _:
            return text
    return None


def _split(text: str) -> list[str] | None:
    with suppress(ValueError):
        return shlex.split(text)
    return None


def _parent(path: str) -> str:
    return UNKNOWN if path.endswith(UNKNOWN) else os.path.dirname(path)


# Each takes its arguments as text.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("os.path.join", "pathlib.Path", "path.resolve"), lambda *parts: joined_path(parts)
    ),
    **dict.fromkeys(
        ("str", "String", "os.fspath", "os.path.normpath", "path.normalize"),
        lambda text="", *_: text,
    ),
    **dict.fromkeys(("os.path.dirname", "path.dirname"), lambda path="", *_: _parent(path)),
    **dict.fromkeys(("os.tmpdir", "tempfile.gettempdir"), lambda *_: "/tmp"),
    "tempfile.mkdtemp": lambda *_: f"/tmp/tmp{UNKNOWN}",
    "path.join": lambda *parts: "/".join(parts),
    "shlex.split": lambda text="", *_: _split(text),
    "shlex.quote": lambda text="", *_: shlex.quote(text),
}
