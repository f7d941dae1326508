"""Search by meaning and by words together. It needs the `meaning` extra, so no hook imports it."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from seawall.memory.knowledge.embedding import Embedder, Vector
from seawall.memory.knowledge.search import SHORTLIST, Hit, by_score, numbered, ranked_by_words
from seawall.memory.knowledge.store import Knowledge
from seawall.memory.knowledge.vectors import current_vectors
from seawall.memory.knowledge.words import terms_of

_WORDS_WEIGHT = 0.15  # what the best match by words gains, beside a cosine of at most 1
_LEAST_COSINE = 0.3  # for an entry that shares no word with the query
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
        if not terms_of(query):
            return []
        rows = current_vectors(knowledge, self._vectors_file, self._embed, _MOST_TO_EMBED)
        with ThreadPoolExecutor(1) as beside:  # the model and SQLite both release the GIL
            comparing = beside.submit(self._cosines, rows["vector"], query)
            by_words = ranked_by_words(knowledge, query, profile, max(limit, SHORTLIST))
        numbers, cosines = rows["number"], comparing.result()
        close = np.flatnonzero(cosines >= _LEAST_COSINE)
        closest = numbers[close[np.argsort(-cosines[close])[:limit]]].tolist()
        # The cache only suggests: what this project may see is for the store to say.
        found = dict(numbered(knowledge, set(closest) - by_words.keys()))
        found |= {number: hit.entry for number, hit in by_words.items()}
        best = max((hit.score for hit in by_words.values()), default=1)

        def score(number: int) -> float:
            place = np.searchsorted(numbers, number)
            has_vector = place < len(numbers) and numbers[place] == number  # unless just added
            words = by_words[number].score / best if number in by_words else 0
            return (float(cosines[place]) if has_vector else 0) + _WORDS_WEIGHT * words

        return by_score(Hit(entry, score(number)) for number, entry in found.items())[:limit]

    def _cosines(self, vectors: Vector, query: str) -> Vector:
        cosines: Vector = np.vecdot(vectors, self._embed(query))
        return cosines
