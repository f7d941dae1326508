"""Allow rules, as Claude Code spells them."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from seawall.core.text import set_of
from seawall.hosts.payload import text_at
from seawall.shell.commands import Command
from seawall.shell.reader import read_script

# With nothing after them, these would allow any code at all.
_RUNS_ANYTHING = set_of("sh bash zsh env node perl ruby npx uvx run exec sudo xargs timeout -m")
# An agent runs these on its own part of a project, so their options and files are left open.
_PROJECT_TOOLS = set_of(
    "pytest python python3 ruff mypy pyright flake8 black tox uv poetry go golangci-lint cargo npm "
    "pnpm yarn npx tsc eslint jest vitest make just mvn gradle gradlew dotnet "
    "bundle rspec mix swift"
)
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*|-m")


def starting_with(prefix: str) -> str:
    # The client would take a parenthesis for the end of the rule.
    return f"Bash({re.sub(r'[()]', '*', prefix)} *)"


def reading(path: str) -> str:
    return f"Read(/{re.sub(r'[()]', '?', path)})"


def editing_within(directory: str) -> str:
    return f"Edit(/{re.sub(r'[()]', '?', directory)}/**)"


def rules_for_script(script: str) -> Iterator[str]:
    for command in _commands_in(script):
        is_tool = command.program in _PROJECT_TOOLS
        yield starting_with(_stem(command.source) if is_tool else command.source)


def rule_for_call(tool: str, call: dict[str, Any]) -> str:
    """What would allow it and its like. Commas part the rules of a compound command."""
    if tool == "Bash":
        stems = (_stem(command.source) for command in _commands_in(text_at(call, "command")))
        return ",".join(dict.fromkeys(map(starting_with, stems))) or tool
    if path := text_at(call, "file_path", "notebook_path"):
        directory = os.path.dirname(path)
        return reading(f"{directory}/**") if tool == "Read" else editing_within(directory)
    return tool


def _commands_in(script: str) -> Iterator[Command]:
    """As they are written: a wrapper stands for what it wraps."""
    written: dict[str, Command] = {}
    for command in read_script(script, "/", {}).commands:
        if command.words:
            written.setdefault(command.source, command)
    return iter(written.values())


def _stem(command: str) -> str:
    """The program and its subcommands."""
    program, *rest = command.split() or [""]
    words = [program, *takewhile(_SUBCOMMAND.fullmatch, rest)]
    last = os.path.basename(words[-1])
    is_open = last in _RUNS_ANYTHING or last.startswith("python") or "=" in program
    return command if is_open else " ".join(words)
