"""How the model declares the rules of a field, and how they are read back."""

from functools import cache
from typing import Annotated, Any, get_args, get_origin

from msgspec import Meta, Struct, structs


def required(code: str = "V005_REQUIRED_FIELDS_MISSING") -> Meta:
    return Meta(extra={"if_missing": code})


def one_of(*values: str, code: str = "V036_INVALID_ENUM") -> Meta:
    return Meta(extra={"if_wrong": code}, extra_json_schema={"enum": list(values)})


def like(pattern: str, *, code: str, hint: str) -> Meta:
    return Meta(extra={"if_wrong": code, "hint": hint}, extra_json_schema={"pattern": pattern})


Text = Annotated[str, required()]
Number = Annotated[int, required()]


class Section(Struct, frozen=True, omit_defaults=True):
    """A mapping in the manifest."""


class Field(Struct, frozen=True):
    type: Any
    if_missing: str = ""  # the code for a required field that is absent or blank
    if_wrong: str = ""  # the code for a value outside `enum` or `pattern`
    enum: list[str] = []
    pattern: str = ""
    hint: str = ""


@cache
def fields_of(section: type[Struct]) -> dict[str, Field]:
    return {field.name: _described(field.type) for field in structs.fields(section)}


def _described(annotation: Any) -> Field:
    if get_origin(annotation) is not Annotated:
        return Field(annotation)
    bare, *notes = get_args(annotation)
    facts: dict[str, Any] = {}
    for note in notes:
        facts |= note.extra | (note.extra_json_schema or {})
    return Field(bare, **facts)
