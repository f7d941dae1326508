"""Text anchors: the lines of existing code that a task quotes, to say where a change goes.

A task quotes new code too. The words that lead up to a quotation tell the two apart.
"""

import re
from collections.abc import Iterator

_BLOCK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^\n]*\n(?P<fenced>(?s:.*?))^[ \t]*(?P=fence)"
    r"|^(?P<margin>[ \t]*)\S[^\n]*:\**[ \t]*\n\n*"
    r"(?P<indented>(?:(?P=margin)(?:[ \t]{2}|\t|>)(?![ \t]*(?:```|~~~))[^\n]*(?:\n+|\Z))+)",
    re.MULTILINE,
)
_PLACE = r"(?:after|before|above|below|between|around|replaces?|find|locate)"
_CODE = r"(?:lines?|block|code|text|statement|comment|snippet)"
_POINTS_AT_OLD_CODE = re.compile(
    rf"\b(?:anchors?\b(?!.*\b(?:add|insert|write|put|with)\b).*"
    rf"|(?:(?:after|before|between|around|replaces?|find|locate|in|inside)"
    rf"|(?:{_PLACE}|in|inside|at|to|existing|current)"
    rf"(?: (?:the|this|these|following|existing|exact|two|three|four|five))* {_CODE}"
    rf"|{_PLACE} (?:this|these|the following)|(?:currently|now|today|that|which) reads?)"
    r"(?:,? (?:in|of|from) \S+| \(.*\))?)$",
    re.IGNORECASE,
)
_INLINE = re.compile(
    rf"(?i)\b(?:anchor(?: text)?(?: is)?:?\**|{_PLACE} the (?:existing )?{_CODE}) `([^`\n]+)`"
)
_ELISION = re.compile(r"(?:#|//)? ?(?:\.{3}|…)")
_LIST_ITEM = re.compile(r"\s*(?:[-*]|\d+\.) ")


def anchors_in(task: str) -> Iterator[str]:
    for block in _BLOCK.finditer(task):
        group = "fenced" if block["fence"] else "indented"
        before = task[: block.start() if block["fence"] else block.start(group)]
        paragraph = before.rstrip().rpartition("\n\n")[2]
        sentence = " ".join(re.split(r"(?<=\.)\s|\n\s*[-#]+ ", paragraph)[-1].split())
        is_list = group == "indented" and _LIST_ITEM.match(block[group])
        if not is_list and _POINTS_AT_OLD_CODE.search(sentence.rstrip(":*")):
            yield re.sub(r"(?m)^[ \t]*> ", "", block[group]).strip()
    yield from _INLINE.findall(task)


def is_quoted_from(text: str, anchor: str) -> bool:
    """Spacing may differ, and `...` stands for anything."""
    text, place = "".join(text.split()), 0
    for part in _ELISION.split(anchor):
        part = "".join(part.split())
        if (place := text.find(part, place)) < 0:
            return False
        place += len(part)
    return True
