"""What the model's annotations say about each field."""

from functools import cache
from typing import Annotated, Any, get_args, get_origin

from msgspec import Struct, structs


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
