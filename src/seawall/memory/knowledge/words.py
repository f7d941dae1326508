"""From what people write to what the index is asked. No query reaches FTS5 as syntax."""

import re

from seawall.core.text import set_of

_MAX_QUERY = 20_000
_WORD = r"[^\W_]+"
_HUMP = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_UNSPACED = r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}"  # Japanese, Chinese, Korean
_EMPTY_WORDS = set_of(
    "a about after again all also am an and any are aren as at be because been before being but by "
    "can cannot could d did didn do does doesn doing don each even ever for from get gets getting "
    "got had has have having he her here his how i if in into is isn it its just keep keeps ll m "
    "me my need no not now of on one only or our out re s she should so some something still such "
    "t than that the their them then there these they this those though to too up us ve very want "
    "was wasn way we were what when where whether which while who why will with won would you your"
)


def parts_of(text: str) -> list[str]:
    """Words that the tokenizer would miss: those in camelCase, and in scripts without spaces."""
    compounds = re.findall(r"\b[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z]*", text)
    humps = [hump for word in compounds for hump in re.findall(_HUMP, word)]
    runs = [] if text.isascii() else re.findall(_UNSPACED, text)
    return humps + [run[start : start + 2] for run in runs for start in range(len(run) - 1)]


def terms_of(query: str) -> list[str]:
    """Its distinct words. Those that say nothing are left out, unless there are no others."""
    query = re.sub(r"\w{100,}", " ", query[:_MAX_QUERY])
    words = dict.fromkeys(word.lower() for word in (*re.findall(_WORD, query), *parts_of(query)))
    return [word for word in words if word not in _EMPTY_WORDS] or list(words)


def phrase(words: str) -> str:
    return '"' + words.replace('"', '""') + '"'
