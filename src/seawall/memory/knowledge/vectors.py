"""The vectors of the entries that one project can find. The file is a cache, and may be deleted."""

import mmap
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from seawall.memory.knowledge.embedding import DIMENSIONS, Vector
from seawall.memory.knowledge.model import REVISION, MeaningError
from seawall.memory.knowledge.store import VISIBLE, Knowledge
from seawall.system.files import write_atomically

Rows = NDArray[np.void]

# The file is the format, the edition of the store, and rows in the order of their numbers.
_ROW = np.dtype([("number", "<i8"), ("key", "<u8"), ("vector", "<f4", DIMENSIONS)])
_FORMAT = f"vectors 1 {REVISION}".ljust(56).encode()
_HEADER = len(_FORMAT) + 8


def current_vectors(
    knowledge: Knowledge, path: str, embed: Callable[[str], Vector], most: int | None = None
) -> Rows:
    """Only what is new or reworded is embedded, and nothing if that is more than `most` texts."""
    header = _FORMAT + _edition(knowledge)  # first, so that a change from here on is seen next time
    old_header, old = _read(path)
    if header == old_header:
        return old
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
    rows = np.array([(number, key, vectors[key]) for number, key, _ in entries], _ROW)
    try:
        write_atomically(path, header + rows.tobytes(), private=True)
    except OSError as error:
        raise MeaningError(f"{path} cannot be written: {error.strerror}.") from error
    return rows


def _edition(knowledge: Knowledge) -> bytes:
    """It changes when what can be found does, and costs the same in a store of any size.

    FTS5 rewrites its records 1 and 10, of totals and of structure, at each change to the index.
    The newest id tells one store from another that has replaced it.
    """
    sql = """SELECT block FROM words_data WHERE id IN (1, 10) UNION ALL
        SELECT id FROM entries WHERE number = (SELECT max(number) FROM entries)"""
    return _hash(repr(knowledge.run(sql).fetchall()))


def _read(path: str) -> tuple[bytes, Rows]:
    """A file that is missing, cut short or of another format holds nothing."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content[: len(_FORMAT)] == _FORMAT:
            return content[:_HEADER], np.frombuffer(content, _ROW, offset=_HEADER)
    return b"", np.empty(0, _ROW)


def _key(text: str) -> int:
    return int.from_bytes(_hash(text))


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()
