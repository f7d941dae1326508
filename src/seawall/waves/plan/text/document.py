"""YAML text that is edited in place.

Each edit is a splice, and each splice is read back: it stands only if the text now means what it
meant before, but for the one change that was asked for.
"""

from collections.abc import Callable
from typing import Any, TypeGuard

import msgspec

from seawall.core.text import well_formed
from seawall.system.encoding import newline_of
from seawall.waves.plan.errors import BrokenPlanError, Place, PlanError, spell
from seawall.waves.plan.text.nodes import Mapping, Node, Scalar, Sequence, data_of
from seawall.waves.plan.text.parsing import line_at, parse
from seawall.waves.plan.text.rendering import Style, flow
from seawall.waves.plan.text.splices import Collection, Splicer

_ABSENT: Any = object()


class Document:
    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self._marks, text = _marks_and_rest(text)
        self._open_line = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
        self._text = text + newline_of(text) if self._open_line else text
        self.root = parse(self._text, path)

    @property
    def text(self) -> str:
        """A file with no final line ending gets one only if a new `|` block needs it."""
        ending = newline_of(self._text)
        is_as_it_was = self._text.endswith(self._open_line + ending)
        if self._open_line and (is_as_it_was or not _ends_in_a_block(self.root)):
            return self._marks + self._text.removesuffix(ending)
        return self._marks + self._text

    def has(self, place: Place) -> bool:
        return self.get(place) is not None

    def get(self, place: Place) -> Any:
        """The value with every scalar as text, or None."""
        node: Node | None = self.root
        for step in place:
            node = _child(node, step)
        return node and data_of(node)

    def line_of(self, place: Place) -> int:
        """The line of a value's key or, if there is no such value, of what should hold it."""
        node, index = self.root, self.root.start
        for step in place:
            if (child := _child(node, step)) is None:
                break
            index = node.merged()[str(step)].key.start if isinstance(node, Mapping) else child.start
            node = child
        return line_at(self._text, index)

    def set(self, place: Place, value: Any) -> None:
        """Make the value so, touching only the parts that differ. Missing parents are made."""
        new, old = _plain(value), self.get(place)
        if old == _as_read(new):
            return
        if isinstance(old, dict) and isinstance(new, dict) and old and new:
            for key, each in new.items():
                self.set((*place, key), each)
            for key in old.keys() - new.keys():
                self.remove((*place, key))
        else:
            self._write(place, new)

    def append(self, place: Place, value: Any) -> None:
        items = self.get(place)
        if items:
            self._write((*place, len(items)), _plain(value))
        else:
            self._write(place, [_plain(value)])

    def remove(self, place: Place) -> None:
        siblings, step = self.get(place[:-1]) or (), place[-1]
        if step not in (siblings if isinstance(siblings, dict) else range(len(siblings))):
            return
        parent, depth = self._deepest_holder(place)
        if depth == len(place) - 1 and len(siblings) > 1 and _own_child(parent, step):
            self._apply(place, _ABSENT, lambda splicer: splicer.remove(parent, step))
        elif place[:-1]:
            self._write(place[:-1], _plain(_changed(siblings, (step,), _ABSENT)))
        else:
            raise PlanError(
                f"{self.path}: line {self.line_of(place)}: `{spell(place)}` cannot be removed:"
                " it is the only key, or a merge key brings it in.",
                "Check that this file is a manifest, and remove the key by hand.",
            )

    def move(self, place: Place, to: Place) -> None:
        """Take an item from its list to the end of another, in the words it was written in."""
        item = self.get(place)
        self.append(to, item)
        last = (*to, len(self.get(to)) - 1)
        (source, _), (target, _) = self._deepest_holder(place), self._deepest_holder(last)
        index = place[-1]
        if _is_block_list(source) and _is_block_list(target) and isinstance(index, int):
            self._try(last, item, lambda splicer: splicer.copy_over(source, index, target))
        self.remove(place)

    def _write(self, place: Place, value: Any) -> None:
        parent, depth = self._deepest_holder(place)
        step, reached = place[depth], place[: depth + 1]
        # Past the holder lies nothing, an empty collection or an alias: write that whole.
        whole = self._changed(self.get(reached), place[depth + 1 :], value, place)
        if _own_child(parent, step):
            self._apply(reached, whole, lambda splicer: splicer.replace(parent, step, whole))
        else:
            self._apply(reached, whole, lambda splicer: splicer.add(parent, step, whole))

    def _deepest_holder(self, place: Place) -> tuple[Collection, int]:
        """The last collection on the way whose text is its own, and how far down it is."""
        holder, depth = self.root, 0
        assert isinstance(holder, Collection)
        for step in place[:-1]:
            child = _own_child(holder, step)
            if not isinstance(child, Collection) or child.is_alias or _has_no_room(child):
                break
            holder, depth = child, depth + 1
        return holder, depth

    def _apply(self, place: Place, value: Any, splice: Callable[[Splicer], str]) -> None:
        if not self._try(place, value, splice):
            raise PlanError(
                f"{self.path}: line {self.line_of(place)}: `{spell(place)}` cannot be changed"
                " without changing something else.",
                "Write this part as plain `key: value` lines: without an anchor or merge key that"
                " shares the value, a key after `?`, a `!tag` with no value, a tab on a line below"
                " it, or a line break such as U+2028.",
            )

    def _try(self, place: Place, value: Any, splice: Callable[[Splicer], str]) -> bool:
        expected = self._changed(data_of(self.root), place, _as_read(value), place)
        # A `|` block would swallow a comment that is indented below it; quotes cannot.
        for literals in (True, False):
            splicer = Splicer(self._text, Style(self._indentation(), literals))
            marks, text = _marks_and_rest(splice(splicer))
            try:
                root = parse(text, self.path)
            except BrokenPlanError:
                continue
            if data_of(root) == expected:
                self._marks, self._text, self.root = self._marks + marks, text, root
                return True
        return False

    def _changed(self, data: Any, place: Place, value: Any, asked: Place) -> Any:
        try:
            return _changed(data, place, value)
        except TypeError:
            raise PlanError(
                f"{self.path}: line {self.line_of(asked)}: there is no room for"
                f" `{spell(asked)}` in the value that is here.",
                "Correct this line; `polywave-tools validate` says how.",
            ) from None

    def _indentation(self) -> int:
        """That of the first nested block."""
        splicer = Splicer(self._text, Style())
        for entry in self.root.entries.values() if isinstance(self.root, Mapping) else ():
            if isinstance(entry.value, Collection) and not entry.value.is_flow:
                step = splicer.column(entry.value.start) - splicer.column(entry.key.start)
                if 2 <= step <= 8:
                    return step
        return 2


def _marks_and_rest(text: str) -> tuple[str, str]:
    """libyaml leaves a byte order mark out of its positions. A file can have a second one."""
    rest = text.lstrip("\ufeff")
    return text[: len(text) - len(rest)], rest


def _child(node: Node | None, step: str | int) -> Node | None:
    if isinstance(node, Mapping) and (entry := node.merged().get(str(step))):
        return entry.value
    if isinstance(node, Sequence) and isinstance(step, int) and step < len(node.items):
        return node.items[step]
    return None


def _own_child(node: Collection, step: str | int) -> Node | None:
    return None if isinstance(node, Mapping) and step not in node.entries else _child(node, step)


def _has_no_room(node: Collection) -> bool:
    """It is empty, or a pair without braces, as in `[key: value]`."""
    if isinstance(node, Sequence):
        return not node.items
    first = next(iter(node.entries.values()), None)
    return first is None or (node.is_flow and first.key.start == node.start)


def _ends_in_a_block(node: Node) -> bool:
    if isinstance(node, Mapping) and node.entries:
        return _ends_in_a_block([*node.entries.values()][-1].value)
    if isinstance(node, Sequence) and node.items:
        return _ends_in_a_block(node.items[-1])
    return isinstance(node, Scalar) and node.is_block


def _is_block_list(node: Node) -> TypeGuard[Sequence]:
    return isinstance(node, Sequence) and not node.is_flow


def _changed(data: Any, place: Place, value: Any) -> Any:
    """A copy of the data with one value set or removed."""
    if not place:
        return value
    step = place[0]
    if isinstance(step, int) and isinstance(data, list):
        new = _changed(data[step] if step < len(data) else None, place[1:], value)
        return [*data[:step], *([] if new is _ABSENT else [new]), *data[step + 1 :]]
    if isinstance(step, str) and (isinstance(data, dict) or not data):
        entries = dict(data or {})
        entries[step] = _changed(entries.get(step), place[1:], value)
        return {key: each for key, each in entries.items() if each is not _ABSENT}
    raise TypeError(step)


def _plain(value: Any) -> Any:
    """Dictionaries, lists and scalars, from those and from structs and tuples."""
    return _map_scalars(
        msgspec.to_builtins(value),
        lambda each: well_formed(each) if isinstance(each, str) else each,
    )


def _as_read(value: Any) -> Any:
    return _map_scalars(value, lambda each: flow(each) if isinstance(each, int | float) else each)


def _map_scalars(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _map_scalars(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_map_scalars(each, change) for each in value]
    return change(value)
