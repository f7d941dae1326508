"""Finding entries: by BM25 over stems, and from those by the tags that they share."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from msgspec import Struct

from seawall.memory.knowledge.entries import Confidence, Entry
from seawall.memory.knowledge.store import VISIBLE, Knowledge
from seawall.memory.knowledge.words import meanings_of, phrase, terms_of

_MAX_TERMS = 32
_SHORTLIST = 40  # of the best by BM25, to which the boosts are then applied
_TOOL_BOOST = 0.2
_TAG_BOOST = 0.1
_TRUST = {Confidence.LOW: 0.9, Confidence.MEDIUM: 1.0, Confidence.HIGH: 1.1}
_MAX_LINKS = 8
_NEIGHBOURHOOD = 100
_MATCHES = (
    f"FROM words CROSS JOIN entries ON number = words.rowid WHERE words MATCH :q AND {VISIBLE}"
)


class Hit(Struct, frozen=True):
    entry: Entry
    score: float
    via: tuple[str, ...] = ()  # for a second hop: the tags that led to it


def search(
    knowledge: Knowledge, query: str, profile: Collection[str] = (), limit: int = 5
) -> list[Hit]:
    """The best first. `profile` holds the project's tools and tags."""
    terms = [phrase(term) for term in terms_of(query)[:_MAX_TERMS] + meanings_of(query)[:_MAX_TERMS]]
    if not terms:
        return []
    sql = f"SELECT number, -bm25(words) AS score {_MATCHES} ORDER BY score DESC LIMIT :limit"
    scores = dict(knowledge.run(sql, q=" OR ".join(terms), limit=max(limit, _SHORTLIST)))
    hits = [
        Hit(entry, scores[number] * _boost(entry, profile))
        for number, entry in _numbered(knowledge, scores)
    ]
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def related(knowledge: Knowledge, found: Sequence[Entry], limit: int = 3) -> list[Hit]:
    """The second hop: other entries, by how many tags and tools they share with these."""
    links = list(dict.fromkeys(label for entry in found for label in sorted(entry.labels)))
    known = {entry.id for entry in found}
    hits = labelled(knowledge, links[:_MAX_LINKS])
    return [hit for hit in hits if hit.entry.id not in known][:limit]


def labelled(knowledge: Knowledge, labels: Sequence[str]) -> list[Hit]:
    """Entries with any of these labels: the more the better, and then the newer."""
    singles = [phrase(label) for label in labels]
    pairs = [f"({first} AND {second})" for first, second in combinations(singles, 2)]
    sql = f"SELECT number {_MATCHES} ORDER BY words.rowid DESC LIMIT {_NEIGHBOURHOOD}"
    numbers = {
        number
        for choices in filter(None, (pairs, singles))
        for (number,) in knowledge.run(sql, q=f"labels : ({' OR '.join(choices)})")
    }
    hits = [
        Hit(entry, len(shared), tuple(sorted(shared)))
        for _, entry in _numbered(knowledge, numbers)
        if (shared := entry.labels.intersection(labels))
    ]
    return sorted(hits, key=lambda hit: -hit.score)


def _numbered(knowledge: Knowledge, numbers: Iterable[int]) -> list[tuple[int, Entry]]:
    ordered = sorted(numbers, reverse=True)
    entries = knowledge.select(f"number IN ({', '.join(map(str, ordered))})", "number DESC")
    return list(zip(ordered, entries, strict=True))


def _boost(entry: Entry, profile: Collection[str]) -> float:
    tags = min(2, sum(tag in profile for tag in entry.tags))
    return _TRUST[entry.confidence] * (
        1 + _TOOL_BOOST * (entry.tool in profile) + _TAG_BOOST * tags
    )
