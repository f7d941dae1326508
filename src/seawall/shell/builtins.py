"""The builtins that change the shell's own state."""

from collections.abc import Callable

from msgspec.structs import replace

from seawall.shell.commands import UNKNOWN, Command, Word
from seawall.shell.options import parse_arguments
from seawall.shell.scope import Scope


def scope_after(command: Command, scope: Scope) -> Scope:
    builtin = _BUILTINS.get(command.program)
    return builtin(command, scope) if builtin else scope


def _cd(command: Command, scope: Scope) -> Scope:
    operands = parse_arguments(command.args).operands
    target = operands[0] if operands else scope.text_of("HOME")
    return scope.entering(scope.text_of("OLDPWD") if target == "-" else target)


def _pushd(command: Command, scope: Scope) -> Scope:
    return replace(_cd(command, scope), directories=(*scope.directories, scope.cwd))


def _popd(_: Command, scope: Scope) -> Scope:
    if not scope.directories:
        return scope
    return replace(scope.entering(scope.directories[-1]), directories=scope.directories[:-1])


def _export(command: Command, scope: Scope) -> Scope:
    for word in parse_arguments(command.args).operands:
        name, equals, value = word.partition("=")
        scope = (scope.setting(name, word.but(value)) if equals else scope).exporting(name)
    return scope


def _unset(command: Command, scope: Scope) -> Scope:
    for name in parse_arguments(command.args).operands:
        scope = scope.setting(name, Word())
    return scope


def _read(command: Command, scope: Scope) -> Scope:
    arguments = parse_arguments(command.args, "-a -d -i -n -N -p -t -u")
    names = arguments.operands or arguments.values("-a") or [Word("REPLY")]
    stdin = command.stdin or Word(UNKNOWN)
    fields = stdin.partition("\n")[0].split(maxsplit=len(names) - 1)
    for number, name in enumerate(names):
        scope = scope.setting(name, stdin.but(fields[number] if fields[number:] else UNKNOWN))
    return scope


def _mapfile(command: Command, scope: Scope) -> Scope:
    names = parse_arguments(command.args, "-d -n -O -s -u -C -c").operands or [Word("MAPFILE")]
    stdin = command.stdin or Word(UNKNOWN)
    return scope.setting(names[0], *map(stdin.but, stdin.rstrip("\n").split("\n", 1_000)))


def _set(command: Command, scope: Scope) -> Scope:
    if command.args[:1] != ("--",):
        return scope
    return replace(scope, arguments=(Word(UNKNOWN), *command.args[1:]))


def _shift(command: Command, scope: Scope) -> Scope:
    if not scope.arguments:
        return scope
    steps = command.args[0] if command.args else "1"
    if not (steps.isdecimal() and len(steps) < 4):
        return replace(scope, arguments=None)
    return replace(scope, arguments=(scope.arguments[0], *scope.arguments[1 + int(steps) :]))


_BUILTINS: dict[str, Callable[[Command, Scope], Scope]] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "export": _export,
    "unset": _unset,
    "read": _read,
    "mapfile": _mapfile,
    "readarray": _mapfile,
    "set": _set,
    "shift": _shift,
}
