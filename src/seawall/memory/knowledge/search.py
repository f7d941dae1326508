"""Finding entries: by BM25 over stems, and from those by the tags that they share."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, combinations

from msgspec import Struct

from seawall.memory.knowledge.entries import Confidence, Entry
from seawall.memory.knowledge.store import VISIBLE, Knowledge
from seawall.memory.knowledge.words import meanings_of, phrase, terms_of

_MAX_TERMS = 32
_SHORTLIST = 40  # of the best by BM25, to which the boosts are then applied
_ALWAYS_SCORED = 1_000
_SCORE = "-bm25(words, 1, 2, 1)"  # the weights of an entry's text, meanings and labels
_TOOL_BOOST = 0.2
_TAG_BOOST = 0.1
_NAMED_BOOST = 0.4  # for an entry whose tool the query names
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
    terms = terms_of(query)[:_MAX_TERMS] + meanings_of(query)[:_MAX_TERMS]
    scores = _best_matches(knowledge, list(map(phrase, terms)), max(limit, _SHORTLIST))
    hits = [
        Hit(entry, scores[number] * _boost(entry, terms, profile))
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
    pairs = [f"({first} AND {second})" for first, second in combinations(singles[:_MAX_LINKS], 2)]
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


def _best_matches(knowledge: Knowledge, terms: list[str], limit: int) -> dict[int, float]:
    """Scoring a match costs ten times as much as finding it. So where a query matches much of a
    large store, only entries that have one of its rarer words are scored, if there are enough."""
    if not terms:
        return {}
    ranked = f"SELECT number, {_SCORE} AS score {_MATCHES} {{}} ORDER BY score DESC LIMIT {limit}"
    query = " OR ".join(terms)
    if len(rare := _rarer(knowledge, terms)) < len(terms):
        among = "AND +words.rowid IN (SELECT rowid FROM words WHERE words MATCH :rare)"
        scores = dict(knowledge.run(ranked.format(among), q=query, rare=" OR ".join(rare)))
        if len(scores) == limit:
            return scores
    return dict(knowledge.run(ranked.format(""), q=query))


def _rarer(knowledge: Knowledge, terms: list[str]) -> list[str]:
    """As many of the terms, from the rarest on, as there is time to score the matches of."""
    (size,) = knowledge.run("SELECT coalesce(max(number), 0) FROM entries").fetchone()
    if size <= _ALWAYS_SCORED:
        return terms
    room = max(_ALWAYS_SCORED, size // 25)
    sql = f"SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH :q LIMIT {room})"
    counts = {term: knowledge.run(sql, q=term).fetchone()[0] for term in terms}
    in_order = sorted(terms, key=counts.__getitem__)
    before = accumulate((counts[term] for term in in_order), initial=0)
    return [
        term
        for term, taken in zip(in_order, before, strict=False)
        if not taken or taken + counts[term] <= room
    ]


def _numbered(knowledge: Knowledge, numbers: Iterable[int]) -> list[tuple[int, Entry]]:
    ordered = sorted(numbers, reverse=True)
    entries = knowledge.select(f"number IN ({', '.join(map(str, ordered))})", "number DESC")
    return list(zip(ordered, entries, strict=True))


def _boost(entry: Entry, terms: Collection[str], profile: Collection[str]) -> float:
    tags = min(2, sum(tag in profile for tag in entry.tags))
    relevance = _TOOL_BOOST * (entry.tool in profile) + _TAG_BOOST * tags
    return _TRUST[entry.confidence] * (1 + relevance + _NAMED_BOOST * (entry.tool in terms))
