"""The state of a shell at one point of a script."""

from __future__ import annotations

import os
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from seawall.shell.commands import UNKNOWN, Place, Word, absolute, normalised

Values = tuple[Word, ...]  # one, unless the variable is an array


class Scope(Struct, frozen=True, kw_only=True):
    cwd: str
    inherited: Mapping[str, str] = {}
    variables: dict[str, Values] = {}
    environment: dict[str, Word] = {}  # the variables that are exported
    arguments: Values | None = None  # from $0 on
    directories: tuple[str, ...] = ()  # pushd's stack
    place: Place = Place.HERE

    def lookup(self, name: str) -> Values | None:
        """A variable's values; None if, as far as can be told, it is not set."""
        if name in self.variables:
            return self.variables[name]
        if name == "PWD":
            return (Word(self.cwd),)
        if self.arguments is not None and name in ("@", "*"):
            return self.arguments[1:]
        if self.arguments is not None and name.isdecimal() and len(name) < 4:
            return self.arguments[int(name) : int(name) + 1] or None
        if (value := self.inherited.get(name)) is None:
            return None
        # Only places are of use to a rule. Other values may be secrets, and stay unknown.
        is_place = value.startswith(("/", "http://", "https://")) or name in ("USER", "LOGNAME")
        return (Word.from_outside(name, value if is_place else UNKNOWN),)

    def text_of(self, name: str, default: str = UNKNOWN) -> str:
        values = self.lookup(name)
        return values[0] if values else default

    def setting(self, name: str, *values: Word) -> Scope:
        scope = replace(self, variables={**self.variables, name: values})
        return scope.exporting(name) if name in self.environment else scope

    def exporting(self, *names: str) -> Scope:
        added = {name: (self.lookup(name) or (Word.from_outside(name),))[0] for name in names}
        return replace(self, environment=self.environment | added)

    def entering(self, directory: str) -> Scope:
        cwd = normalised(absolute(directory, self.cwd))
        return replace(self.setting("OLDPWD", Word(self.cwd)), cwd=cwd)

    def elsewhere(self, place: Place) -> Scope:
        """A shell on another machine, of which nothing is known."""
        home = os.path.join("/home", UNKNOWN)
        return Scope(cwd=UNKNOWN, inherited={"HOME": home}, place=place)
