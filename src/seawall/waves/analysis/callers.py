"""Every place that a change to a symbol would reach."""

from msgspec import Struct

from seawall.core.text import quote, shorten
from seawall.waves.analysis.languages import Code, bare_name, words_in
from seawall.waves.analysis.sources import Sources
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.file_kinds import is_test

_MOST_SHOWN = 200  # a model reads these


class Mention(Struct, frozen=True):
    file: str
    line: int
    kind: str  # definition, import, use, or text: in a comment or a string
    context: str


class Callers(Struct, frozen=True):
    symbol: str
    files: list[str]  # that import or use it, tests apart
    test_files: list[str]
    mention_count: int
    mentions: list[Mention]


def find_callers(sources: Sources, symbol: str) -> Callers:
    if not (name := bare_name(symbol)):
        raise PlanError(f"{quote(symbol)} is not a name.", "Name a function, type or constant.")
    mentions = mentions_of(sources, name)
    files = list(dict.fromkeys(m.file for m in mentions if m.kind in ("import", "use")))
    return Callers(
        name,
        [path for path in files if not is_test(path)],
        [path for path in files if is_test(path)],
        len(mentions),
        sorted(mentions, key=lambda mention: mention.kind == "text")[:_MOST_SHOWN],
    )


def mentions_of(sources: Sources, name: str) -> list[Mention]:
    mentions = []
    for path, text in sources.mentioning([name]):
        kinds = Code(path, text).lines_naming(name)
        for number, line in enumerate(text.split("\n"), 1):
            if name in line and name in words_in(line):
                kind = kinds.get(number, "text")
                mentions.append(Mention(path, number, kind, shorten(line.strip(), 160)))
    return mentions
