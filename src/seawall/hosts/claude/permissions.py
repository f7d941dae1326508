"""Allow rules, as Claude Code spells them."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from seawall.core.text import set_of
from seawall.hosts.payload import text_at
from seawall.shell.reader import read_script

# With nothing after them, these would allow any code at all.
_RUNS_ANYTHING = set_of("sh bash zsh env node perl ruby npx uvx run exec sudo xargs timeout -m")
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*|-m")


def starting_with(prefix: str) -> str:
    # The client would take a parenthesis for the end of the rule.
    return f"Bash({re.sub(r'[()]', '*', prefix)} *)"


def reading(path: str) -> str:
    return f"Read(/{re.sub(r'[()]', '?', path)})"


def rules_for_script(script: str) -> Iterator[str]:
    """Each of its commands, with any options and files: an agent runs them on its own part."""
    commands = read_script(script, "/", {}).commands
    for source in dict.fromkeys(command.source for command in commands if command.words):
        yield starting_with(_stem(source))


def rule_for_call(tool: str, call: dict[str, Any]) -> str:
    if tool == "Bash":
        return ",".join(dict.fromkeys(rules_for_script(text_at(call, "command")))) or tool
    if path := text_at(call, "file_path", "notebook_path"):
        return f"{'Read' if tool == 'Read' else 'Edit'}(/{os.path.dirname(path)}/**)"
    return tool


def _stem(command: str) -> str:
    """The program and its subcommands."""
    program, *rest = command.split() or [""]
    words = [program, *takewhile(_SUBCOMMAND.fullmatch, rest)]
    last = os.path.basename(words[-1])
    is_open = last in _RUNS_ANYTHING or last.startswith("python") or "=" in program
    return command if is_open else " ".join(words)
