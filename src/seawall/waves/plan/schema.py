"""The JSON Schema of a manifest, for editors and for models that write plans."""

from typing import Any

import msgspec

from seawall.waves.plan.fields import Section, fields_of
from seawall.waves.plan.model import Manifest


def manifest_schema() -> dict[str, Any]:
    _, sections = msgspec.json.schema_components([Manifest])
    for kind in (kind for kind in Section.__subclasses__() if kind.__name__ in sections):
        section, fields = sections[kind.__name__], fields_of(kind)
        section["required"] = [key for key, field in fields.items() if field.if_missing]
        section["additionalProperties"] = False
        for key, each in section["properties"].items():
            if not each.get("default") or "$ref" in each:
                each.pop("default", None)
            if key in section["required"] and each["type"] != "integer":
                each["minItems" if each["type"] == "array" else "minLength"] = 1
    scaffold = sections["Scaffold"]
    scaffold["properties"]["file"] = scaffold["properties"]["file_path"]
    scaffold["anyOf"] = [{"required": scaffold.pop("required")}, {"required": ["file"]}]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **sections.pop("Manifest"),
        "title": "IMPL manifest",
        "$defs": sections,
    }
