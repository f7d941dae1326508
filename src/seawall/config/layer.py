"""One config file, read and checked key by key, so that a mistake costs only its own key."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct

from seawall.config.settings import Settings
from seawall.core.modes import Mode
from seawall.core.patterns import Pattern
from seawall.core.spec import RuleSpec
from seawall.core.text import nearest, printable, shorten

Key = tuple[str, ...]

# What people write for a mode. By spelling alone, "block" would be taken for "off".
_MODE_WORDS = {
    **dict.fromkeys(("true", '"on"', '"block"', '"deny"', '"error"'), '"enforce"'),
    **dict.fromkeys(("false", '"disabled"', '"none"'), '"off"'),
    **dict.fromkeys(('"warn"', '"warning"'), '"advise"'),
    '"log"': '"observe"',
}


class Layer(Struct):
    name: str
    path: str
    values: dict[Key, Any] = {}
    problems: list[str] = []
    is_readable: bool = True


def parse_layer(name: str, path: str, text: str, specs: Mapping[str, RuleSpec]) -> Layer:
    import tomllib

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"{path} is not valid TOML, so none of it applies: {error}."
        return Layer(name, path, problems=[problem], is_readable=False)
    return check_layer(name, path, document, specs)


def check_layer(
    name: str,
    path: str,
    document: dict[str, Any],
    specs: Mapping[str, RuleSpec],
    *,
    strict: bool = True,
) -> Layer:
    """Unless `strict`, a number or a truth value may be given as text."""
    if not specs:  # the caller wants only the settings
        document.pop("rules", None)
    layer = Layer(name, path)
    _Checker(layer, specs, strict).table((), document)
    return layer


@cache
def _field_types(struct: type[Struct]) -> dict[str, Any]:
    hints = get_type_hints(struct, include_extras=True)
    return {name: hints[name] for name in struct.__struct_fields__}


class _Checker:
    def __init__(self, layer: Layer, specs: Mapping[str, RuleSpec], strict: bool) -> None:
        self._strict = strict
        self._layer = layer
        self._specs = specs

    def table(self, key: Key, table: dict[str, Any]) -> None:
        members = self._members(key)
        for name, value in table.items():
            member = (*key, name)
            if name not in members:
                kind = "rule" if key == ("rules",) else "key"
                self._report(member, f"there is no such {kind}. {self._hint(key, name, members)}")
            elif members[name] is not None:
                self._value(member, value, members[name])
            elif isinstance(value, dict):
                self.table(member, value)
            else:
                example = "mode" if key else next(iter(self._members(member)))
                self._report(member, f"must be a table: [{'.'.join(member)}], then {example} = ...")

    def _members(self, key: Key) -> dict[str, Any]:
        """The keys that a table may hold, and the type of each; None for a table."""
        match key:
            case ():
                return {**_field_types(Settings), "commands": None, "waves": None, "rules": None}
            case ("rules",):
                return dict.fromkeys(self._specs)
            case ("rules", rule):
                return {"mode": Mode, **_field_types(self._specs[rule].options)}
        table: type[Struct] = type(getattr(Settings(), key[0]))
        return _field_types(table)

    def _hint(self, key: Key, name: str, members: dict[str, Any]) -> str:
        if key and name in self._members(()):
            return f"`{name}` belongs at the top of the file, before the first [table]."
        return f"Did you mean `{nearest(name, members)}`?"

    def _value(self, key: Key, value: Any, annotation: Any) -> None:
        try:
            self._layer.values[key] = msgspec.convert(
                value, annotation, strict=self._strict, dec_hook=_as_pattern
            )
        except msgspec.ValidationError as error:
            shown = shorten(msgspec.json.encode(value).decode(), 60)
            if choices := _choices(annotation):
                meant = nearest(
                    shown if annotation is not Mode else _MODE_WORDS.get(shown, shown), choices
                )
                self._report(
                    key, f"{shown} is not one of {', '.join(choices)}. Did you mean {meant}?"
                )
            else:
                self._report(key, f"{shown} does not fit. {error}.")

    def _report(self, key: Key, problem: str) -> None:
        dotted = shorten(".".join(key), 100)
        self._layer.problems.append(printable(f"{self._layer.path}: {dotted}: {problem}"))


def _as_pattern(_type: type, value: Any) -> Pattern:
    if not isinstance(value, str):
        raise TypeError("Expected a regular expression, as a string")
    return Pattern(value).validated()


def _choices(annotation: Any) -> list[str]:
    """The values of a type that has only a few, as TOML writes them."""
    plain = getattr(annotation, "__origin__", None) if hasattr(annotation, "__metadata__") else None
    plain = plain or annotation
    if plain is bool:
        return ["true", "false"]
    values = get_args(plain) if get_origin(plain) is Literal else getattr(plain, "__members__", {})
    return [f'"{value.lower()}"' for value in values]
