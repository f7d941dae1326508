"""The JSON Schema of a config file, for editors."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from seawall.config.settings import Settings
from seawall.core.modes import Mode
from seawall.core.spec import RuleSpec


def config_schema(specs: Mapping[str, RuleSpec]) -> dict[str, Any]:
    rules = {}
    for spec in specs.values():
        mode = {"enum": [mode.value for mode in Mode], "default": spec.mode.value}
        rules[spec.id] = _table({"mode": mode, **keys_of(spec.options)}, spec.summary)
    keys = {**keys_of(Settings), "rules": _table(rules, "Each rule's mode and options.")}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_table(keys, "Seawall's config.toml, seawall.toml and seawall.local.toml."),
    }


def keys_of(struct: type[Struct]) -> dict[str, dict[str, Any]]:
    """The schema of each field, with its description and default."""
    keys = {}
    for field in msgspec.structs.fields(struct):
        (schema,), definitions = msgspec.json.schema_components(
            [field.type], ref_template="{name}", schema_hook=_pattern_schema
        )
        default = getattr(struct(), field.name)
        if isinstance(default, Struct):
            keys[field.name] = _table(keys_of(type(default)), schema["description"])
            continue
        if "$ref" in schema:  # an enum
            schema["enum"] = definitions[schema.pop("$ref")]["enum"]
        keys[field.name] = {
            **schema,
            "default": msgspec.json.decode(msgspec.json.encode(default, enc_hook=str)),
        }
    return keys


def _pattern_schema(_type: type) -> dict[str, Any]:
    return {"type": "string", "format": "regex"}


def _table(keys: Mapping[str, Any], description: str) -> dict[str, Any]:
    return {
        "description": description,
        "type": "object",
        "properties": keys,
        "additionalProperties": False,
    }
