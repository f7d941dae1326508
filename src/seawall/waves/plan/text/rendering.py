"""New values as YAML that versions 1.1 and 1.2 read alike."""

import json
import re
from typing import Any

from msgspec import Struct

from seawall.core.text import set_of

_PLAIN = re.compile(r"[A-Za-z_/][\w./()+=, -]*(?<! )", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_KEYWORDS = set_of("true false null yes no on off y n")
# What YAML forbids or takes for a line break, and what a terminal would obey.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Style(Struct, frozen=True):
    step: int = 2  # the file's own indentation
    literals: bool = True  # whether text of several lines may be a `|` block

    def after_key(self, value: Any, column: int) -> str:
        """What follows the colon of a key that stands in this column."""
        inner = column + self.step
        if isinstance(value, dict | list) and value:
            return "\n" + " " * inner + self.block(value, inner)
        return " " + self.block(value, inner)

    def item(self, value: Any, column: int) -> str:
        return "- " + self.block(value, column + 2)

    def entry(self, key: str, value: Any, column: int) -> str:
        return f"{_inline(key)}:{self.after_key(value, column)}"

    def block(self, value: Any, column: int) -> str:
        """A value whose first line is already indented to the column."""
        indent = "\n" + " " * column
        if isinstance(value, dict) and value:
            return indent.join(self.entry(key, each, column) for key, each in value.items())
        if isinstance(value, list) and value:
            return indent.join(self.item(each, column) for each in value)
        if self.literals and isinstance(value, str) and _suits_a_literal(value):
            lines = value.removesuffix("\n").split("\n")
            header = "|" if value.endswith("\n") else "|-"
            return header + "".join(indent + line if line else "\n" for line in lines)
        return _inline(value)


def flow(value: Any) -> str:
    """One line of JSON, which is also YAML."""
    text = json.dumps(value, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _inline(value: Any) -> str:
    is_plain = (
        isinstance(value, str)
        and _PLAIN.fullmatch(value)
        and value.lower() not in _KEYWORDS
        and not _COMMIT.fullmatch(value)
    )
    return str(value) if is_plain else flow(value)


def _suits_a_literal(text: str) -> bool:
    body = text.removesuffix("\n")
    return "\n" in text and body == body.strip() != "" and not _NEEDS_ESCAPE.search(text)
