"""Brace expansion: `src/{a,b}` and `f{1..3}`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from seawall.shell.limits import Allowance
from seawall.shell.syntax.tree import Part, Parts, Text

_OPEN, _COMMA, _CLOSE = Text("{"), Text(","), Text("}")


def expand_braces(word: Parts, allowance: Allowance) -> Iterator[Parts]:
    bare = "".join(part.text for part in word if isinstance(part, Text) and not part.quoted)
    if "{" not in bare:
        yield word
        return
    allowance.spend(sum(map(bare.count, "{,}")))
    waiting = [tuple(_split_at_braces(word))]
    while waiting:
        parts = waiting.pop()
        allowance.spend(1 + len(parts) // 8)
        group = min(_groups(parts), key=lambda group: group[0], default=None)
        if group is None:
            yield parts
        else:
            start, end, choices = group
            waiting += ((*parts[:start], *choice, *parts[end + 1 :]) for choice in choices[::-1])


def _split_at_braces(word: Parts) -> Iterator[Part]:
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            yield from (Text(piece) for piece in re.split(r"([{,}])", part.text) if piece)
        else:
            yield part


def _groups(parts: Parts) -> Iterator[tuple[int, int, list[Parts]]]:
    """Where each group starts and ends, and its choices."""
    opened: list[list[int]] = []  # for each open brace, its place and those of its commas
    for index, part in enumerate(parts):
        if part == _OPEN:
            opened.append([index])
        elif opened and part == _COMMA:
            opened[-1].append(index)
        elif opened and part == _CLOSE:
            marks = [*opened.pop(), index]
            if len(marks) > 2:
                yield marks[0], index, [parts[left + 1 : right] for left, right in pairwise(marks)]
            elif index == marks[0] + 2 and (ends := _sequence_ends(parts[index - 1])):
                yield marks[0], index, ends


def _sequence_ends(part: Part) -> list[Parts]:
    """A sequence is read as its two ends: what lies between is of the same kind."""
    if not isinstance(part, Text) or part.quoted:
        return []
    found = re.fullmatch(r"(-?\d+|[A-Za-z])\.\.(-?\d+|[A-Za-z])(?:\.\.-?\d+)?", part.text)
    return [(Text(end),) for end in found.groups()] if found else []
