"""The vectors of the entries that one project can find. The file is a cache, and may be deleted."""

import mmap
from collections.abc import Callable, Collection
from contextlib import suppress
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from seawall.memory.knowledge.embedding import DIMENSIONS, Vector
from seawall.memory.knowledge.model import REVISION, MeaningError
from seawall.memory.knowledge.store import VISIBLE, Knowledge
from seawall.system.files import write_atomically

# The file is the format, the edition of the store, the number of entries, and their table.
_FORMAT = f"vectors 2 {REVISION}".ljust(56).encode()
_HEADER = len(_FORMAT) + 8
_TABLE = _HEADER + 8
_COMPARED = 20  # vectors that are compared in full, for each that is wanted


class Vectors:
    def __init__(self, table: NDArray[np.void]) -> None:
        self._numbers, self._signs, self._vectors = table["number"], table["signs"], table["vector"]

    def __len__(self) -> int:
        return len(self._numbers)

    def nearest(self, query: Vector, limit: int) -> dict[int, float]:
        """Cosines by number. Signs alone are little to read, and tell which may be near."""
        compared = max(limit * _COMPARED, len(self) // 250)
        places = np.arange(len(self))
        if len(self) > 10 * compared:
            unlike = np.bitwise_count(self._signs ^ _signs_of(query[None])).sum(0, np.uint16)
            places = np.argpartition(unlike, compared)[:compared]
        cosines = self._cosines_at(places, query)
        return dict(sorted(cosines.items(), key=lambda pair: -pair[1])[:limit])

    def cosines(self, query: Vector, numbers: Collection[int]) -> dict[int, float]:
        """Of those that have a vector. An entry that was added a moment ago has none."""
        places = np.searchsorted(self._numbers, list(numbers))
        near = self._cosines_at(places[places < len(self)], query)
        return {number: near[number] for number in numbers if number in near}

    def _cosines_at(self, places: NDArray[np.intp], query: Vector) -> dict[int, float]:
        cosines = np.vecdot(self._vectors[places], query)
        return dict(zip(self._numbers[places].tolist(), cosines.tolist(), strict=True))


def current_vectors(
    knowledge: Knowledge, path: str, embed: Callable[[str], Vector], most: int | None = None
) -> Vectors:
    """Only what is new or reworded is embedded, and nothing if that is more than `most` texts."""
    header = _FORMAT + _edition(knowledge)  # first, so that a change from here on is seen next time
    old_header, old = _read(path)
    if header == old_header:
        return Vectors(old)
    sql = f"""SELECT number, tool || ' ' || tags || ': ' || text FROM entries
        WHERE {VISIBLE} AND status = 'active' ORDER BY number"""
    entries = [(number, _key(text), text) for number, text in knowledge.run(sql)]
    vectors = dict(zip(old["key"].tolist(), old["vector"], strict=True))
    lacking = {key: text for _, key, text in entries if key not in vectors}
    if most is not None and len(lacking) > most:
        raise MeaningError(
            f"{len(lacking):,} lessons are not yet indexed. Run `seawall knowledge meaning`."
        )
    vectors |= {key: embed(text) for key, text in lacking.items()}
    table = np.zeros((), _layout(len(entries)))
    for place, (number, key, _) in enumerate(entries):
        table["number"][place], table["key"][place] = number, key
        table["vector"][place] = vectors[key]
    table["signs"] = _signs_of(table["vector"])
    try:
        write_atomically(path, header + len(entries).to_bytes(8) + table.tobytes(), private=True)
    except OSError as error:
        raise MeaningError(f"{path} cannot be written: {error.strerror}.") from error
    return Vectors(table)


def _layout(size: int) -> np.dtype[np.void]:
    """Column after column, so that a search reads few pages."""
    return np.dtype(
        [
            ("number", "<i8", (size,)),
            ("key", "<u8", (size,)),
            ("signs", "<u8", (DIMENSIONS // 64, size)),
            ("vector", "<f4", (size, DIMENSIONS)),
        ]
    )


def _signs_of(vectors: Vector) -> NDArray[np.uint64]:
    return np.packbits(vectors > 0, axis=1).view("<u8").T


def _edition(knowledge: Knowledge) -> bytes:
    """It changes when what can be found does, and costs the same in a store of any size.

    FTS5 rewrites its records 1 and 10, of totals and of structure, at each change to the index.
    The newest id tells one store from another that has replaced it.
    """
    sql = """SELECT block FROM words_data WHERE id IN (1, 10) UNION ALL
        SELECT id FROM entries WHERE number = (SELECT max(number) FROM entries) UNION ALL
        SELECT :project"""
    return _hash(repr(knowledge.run(sql).fetchall()))


def _read(path: str) -> tuple[bytes, NDArray[np.void]]:
    """A file that is missing, cut short or of another format holds nothing."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        size = int.from_bytes(content[_HEADER:_TABLE])
        is_whole = len(content) == _TABLE + size * _layout(1).itemsize
        if is_whole and content[: len(_FORMAT)] == _FORMAT:
            return content[:_HEADER], np.ndarray((), _layout(size), content, _TABLE)
    return b"", np.zeros((), _layout(0))


def _key(text: str) -> int:
    return int.from_bytes(_hash(text))


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()
