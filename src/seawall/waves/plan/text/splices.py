"""The text that results from one change at one node. `document` checks each result."""

import re
from typing import Any

from seawall.system.encoding import newline_of
from seawall.waves.plan.text.nodes import Mapping, Node, Scalar, Sequence
from seawall.waves.plan.text.parsing import LINE_BREAK
from seawall.waves.plan.text.rendering import Style, flow

Collection = Mapping | Sequence

_REST_OF_LINE = re.compile(r"[^\r\n\x85\u2028\u2029]*")  # to YAML, all of these end it
_TO_COLON = re.compile(r"\s*:")
_TO_DASH = re.compile(r"(?>\s|[&!]\S*|#[^\r\n]*)*+")
_TO_COMMA = re.compile(r"(?>\s|#[^\r\n]*)*+,")
_EMPTY_LINES = re.compile(r"(?>[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n))*+")
_COMMENT = re.compile(r"[ \t]+#[^\r\n]*")


class Splicer:
    def __init__(self, text: str, style: Style) -> None:
        self._text = text
        self._style = style

    def replace(self, parent: Collection, step: Any, value: Any) -> str:
        old = parent.entries[step].value if isinstance(parent, Mapping) else parent.items[step]
        if parent.is_flow and isinstance(parent, Mapping) and old.start == old.end:
            key = parent.entries[step].key
            if LINE_BREAK.search(self._text, key.start, key.end):  # a colon needs it on one line
                return self._put(key.start, old.end, f"{flow(step)}: {flow(value)}")
            return self._put(key.end, old.end, f": {flow(value)}")
        if parent.is_flow and isinstance(old, Scalar) and not old.style and _is_word(value):
            return self._put(old.start, old.end, self._style.block(value, 0))
        if parent.is_flow or (_is_filled_flow(old) and isinstance(value, dict | list)):
            return self._put(old.start, old.end, flow(value))
        start = self._start_of(parent, step)
        column = self.column(start)
        if isinstance(parent, Mapping):
            opening = self._past(_TO_COLON, parent.entries[step].key.end)
            new = self._style.after_key(value, column)
        else:
            opening, new = start + 1, self._style.item(value, column)[1:]
        head, newline, body = new.partition("\n")
        if not newline and isinstance(old, Scalar) and old.text and not old.is_block:
            return self._put(old.start, old.end, head[1:])
        end = self._past(_REST_OF_LINE, old.end)
        comment = _COMMENT.match(self._text, opening) or _COMMENT.match(self._text, old.end)
        return self._put(opening, end, head + (comment[0] if comment else "") + newline + body)

    def add(self, parent: Collection, key: Any, value: Any) -> str:
        """Add a last entry or item to a collection that is not empty, or is in flow style."""
        children = _steps(parent)
        if parent.is_flow:
            new = f"{flow(key)}: {flow(value)}" if isinstance(parent, Mapping) else flow(value)
            end = self._end_of(parent, children[-1]) if children else parent.end - 1
            return self._put(end, end, f", {new}" if children else new)
        column = self.column(self._start_of(parent, children[0]))
        if isinstance(parent, Mapping):
            new = self._style.entry(key, value, column)
        else:
            new = self._style.item(value, column)
        end = self._past(_REST_OF_LINE, parent.end)
        return self._put(end, end, "\n" + " " * column + new)

    def remove(self, parent: Collection, step: Any) -> str:
        """Take out an entry or item that is not the only one."""
        start, end = self._start_of(parent, step), self._end_of(parent, step)
        if parent.is_flow:
            if comma := _TO_COMMA.match(self._text, end):
                return self._put(start, comma.end(), "")
            return self._put(self._end_of(parent, _steps(parent)[-2]), end, "")
        line_start, end = start - self.column(start), self._past(_REST_OF_LINE, end)
        if self._text[line_start:start].strip():  # it shares its line with a dash
            return self._put(start - 1, end, "")
        end = self._past(LINE_BREAK, end)
        if self._style.literals:
            return self._put(line_start, end, "")
        # A `|` block above would swallow blank lines, and comments that are indented further.
        below = self._past(_EMPTY_LINES, end)
        comments = filter(None, map(str.strip, LINE_BREAK.split(self._text[end:below])))
        indent = self._text[line_start:start]
        return self._put(line_start, below, "".join(f"{indent}{each}\n" for each in comments))

    def copy_over(self, source: Sequence, index: int, target: Sequence) -> str:
        """Write an item as it stands, comments and all, over the last of another block list."""
        start, end = self._lines_of(source, index)
        to_start, to_end = self._lines_of(target, len(target.items) - 1)
        old_indent, new_indent = " " * self.column(start), " " * self.column(to_start)
        first, *rest = LINE_BREAK.split(self._text[start:end])
        moved = (new_indent + line.removeprefix(old_indent) if line else "" for line in rest)
        return self._put(to_start, to_end, "\n".join([first, *moved]))

    def column(self, index: int) -> int:
        line_feed = self._text.rfind("\n", 0, index)
        return index - max(line_feed, self._text.rfind("\r", line_feed + 1, index)) - 1

    def _lines_of(self, parent: Sequence, index: int) -> tuple[int, int]:
        return self._start_of(parent, index), self._past(_REST_OF_LINE, parent.items[index].end)

    def _start_of(self, parent: Collection, step: Any) -> int:
        """Where an entry's key or an item's dash stands."""
        if isinstance(parent, Mapping):
            return parent.entries[step].key.start
        if parent.is_flow:
            return int(parent.items[step].start)
        return self._past(_TO_DASH, parent.items[step - 1].end if step else parent.start)

    def _end_of(self, parent: Collection, step: Any) -> int:
        return (
            parent.entries[step].value if isinstance(parent, Mapping) else parent.items[step]
        ).end

    def _past(self, pattern: re.Pattern[str], index: int) -> int:
        found = pattern.match(self._text, index)
        return found.end() if found else index

    def _put(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new.replace("\n", newline_of(self._text)) + self._text[end:]


def _steps(parent: Collection) -> list[Any]:
    return list(parent.entries if isinstance(parent, Mapping) else range(len(parent.items)))


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and value.isidentifier()


def _is_filled_flow(node: Node) -> bool:
    return isinstance(node, Collection) and node.is_flow and bool(_steps(node))
