"""Search by meaning and by words together. It needs the `meaning` extra, so no hook imports it."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from seawall.memory.knowledge.embedding import Embedder
from seawall.memory.knowledge.matching import best_matches, rare_matches
from seawall.memory.knowledge.search import Hit, by_score, numbered, ranked_by_words
from seawall.memory.knowledge.store import Knowledge
from seawall.memory.knowledge.vectors import current_vectors
from seawall.memory.knowledge.words import terms_of

_WORDS_WEIGHT = 0.15  # what the best match by words gains, beside a cosine of at most 1
_LEAST_COSINE = 0.3  # for an entry that shares no word with the query
_SHORTLIST = 15  # of the best by words
_MANY = 1_000  # entries that the project can find
_SHORT_QUERY = 16  # tokens
_NAME_WITH_DIGITS = re.compile(r"[a-z]{1,8}\d{1,4}[a-z]?")  # s3, k8s, sha256
_MOST_TO_EMBED = 300  # entries that a search may keep its user waiting for


class Meaning:
    def __init__(self, model_directory: str, vectors_file: str) -> None:
        self._embed = Embedder(model_directory)
        self._vectors_file = vectors_file

    def index(self, knowledge: Knowledge) -> int:
        """Embed whatever has no vector yet. How many entries can now be found."""
        return len(current_vectors(knowledge, self._vectors_file, self._embed))

    def search(
        self, knowledge: Knowledge, query: str, profile: Collection[str] = (), limit: int = 5
    ) -> list[Hit]:
        """The best first. `profile` holds the project's tools and tags."""
        if not (gist := self._gist_of(query)):
            return []
        with ThreadPoolExecutor(1) as beside:  # the model and SQLite both release the GIL
            embedding = beside.submit(self._embed, gist)
            vectors = current_vectors(knowledge, self._vectors_file, self._embed, _MOST_TO_EMBED)
            most = max(limit, _SHORTLIST)
            match = rare_matches if len(vectors) > _MANY else best_matches
            by_words = ranked_by_words(knowledge, query, profile, most, match)
        asked = embedding.result()
        nearest = vectors.nearest(asked, limit)
        cosines = {number: each for number, each in nearest.items() if each >= _LEAST_COSINE}
        if match is rare_matches and len(cosines.keys() | by_words.keys()) < limit:
            by_words = ranked_by_words(knowledge, query, profile, most, best_matches)
        cosines |= vectors.cosines(asked, by_words)
        # The cache only suggests: what this project may see is for the store to say.
        found = dict(numbered(knowledge, cosines.keys() - by_words.keys()))
        found |= {number: hit.entry for number, hit in by_words.items()}
        best = max((hit.score for hit in by_words.values()), default=1)

        def score(number: int) -> float:
            words = by_words[number].score / best if number in by_words else 0
            return cosines.get(number, 0) + _WORDS_WEIGHT * words

        return by_score(Hit(entry, score(number)) for number, entry in found.items())[:limit]

    def _gist_of(self, query: str) -> str:
        """The model's time grows with each token. So a long query is cut down to its telling
        words, and its numbers and hashes are left to the index."""
        terms = terms_of(query)
        if terms and self._embed.length_of(query) <= _SHORT_QUERY:
            return query
        words = [term for term in terms if term.isalpha() or _NAME_WITH_DIGITS.fullmatch(term)]
        return " ".join(words or terms)
