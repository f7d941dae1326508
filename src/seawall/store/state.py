"""Small values that a rule keeps for one session, or for one agent in it."""

import time
from typing import Any

import msgspec

from seawall.store.database import Database
from seawall.store.redaction import redact_data

_KEEP_SECONDS = 30 * 24 * 3600
_TEXT_LIMIT = 4_000
_ROW = "session = ? AND agent = ? AND owner = ? AND key = ?"
WHOLE_SESSION = "*"


class State:
    """One owner's values. Without an `event_id` it is a trial run, and changes nothing."""

    def __init__(
        self, database: Database, session: str, agent: str, owner: str, event_id: str
    ) -> None:
        self._database = database
        self._scope = (session, agent, owner)
        self._event_id = event_id

    def get(self, key: str, default: Any = None) -> Any:
        rows = self._database.query(f"SELECT value FROM state WHERE {_ROW}", *self._scope, key)
        return msgspec.json.decode(rows[0][0]) if rows else default

    def set(self, key: str, value: Any) -> None:
        """Keep JSON data. It is redacted and bounded as the journal is."""
        self._store("REPLACE", key, redact_data(value, _TEXT_LIMIT))

    def clear(self) -> None:
        if self._event_id:
            sql = "DELETE FROM state WHERE session = ? AND agent = ? AND owner = ?"
            self._database.change(sql, *self._scope)

    def is_first(self, topic: str) -> bool:
        """True for the first event that asks, also when that event is evaluated again."""
        from hashlib import blake2b

        key = "first:" + blake2b(topic.encode(errors="replace"), digest_size=12).hexdigest()
        rows = self._database.query(f"SELECT event FROM state WHERE {_ROW}", *self._scope, key)
        if rows:
            return bool(rows[0][0] == self._event_id)
        return self._store("INSERT OR IGNORE", key, True)

    def _store(self, verb: str, key: str, value: Any) -> bool:
        if not self._event_id:
            return True
        row = (*self._scope, key, msgspec.json.encode(value), self._event_id, time.time())
        return self._database.change(f"{verb} INTO state VALUES (?, ?, ?, ?, ?, ?, ?)", *row) > 0


def forget_old_state(database: Database) -> None:
    database.change("DELETE FROM state WHERE updated < ?", time.time() - _KEEP_SECONDS)
