"""The room that a save has: within the store's budget, and without filling the disk."""

import os

from seawall.snapshots import retention
from seawall.snapshots.database import Database
from seawall.snapshots.model import MB, Limits

_SMALL = MB  # such a file may use the room that large ones must leave
_LARGE_SHARE = 0.9  # of the budget
_MOST_RESERVED = 1024 * MB
_ROW_BYTES = 500  # that a version takes beside its content


class Space:
    """Without `evicts` nothing is dropped, and so the budget may be passed."""

    def __init__(self, database: Database, limits: Limits, *, evicts: bool) -> None:
        self._database = database
        self._budget = limits.disk_bytes if evicts else float("inf")
        self._may_evict = evicts
        self.measure()

    def measure(self) -> None:
        disk = os.statvfs(self._database.directory)
        self._free = disk.f_bavail * disk.f_frsize
        self._reserve = min(_MOST_RESERVED, disk.f_blocks * disk.f_frsize / 10)
        self._used = self._database.size()

    def claim(self, size: int) -> str:
        """Count a file in, or give the reason that it does not fit."""
        size += _ROW_BYTES
        lack = max(self._lacks(size))
        if lack > 0 and self._may_evict and lack < self._used:
            self._may_evict = retention.evict(self._database, lack, self._used / 5)
            self.measure()
        in_budget, on_disk = self._lacks(size)
        if on_disk > 0:
            return "the disk is too full"
        if in_budget > 0:
            return f"snapshots have used their {self._budget / MB:g} MB"
        self._used += size
        self._free -= size
        return ""

    def _lacks(self, size: int) -> tuple[float, float]:
        share, reserve = (1, self._reserve / 10) if size < _SMALL else (_LARGE_SHARE, self._reserve)
        return self._used + size - self._budget * share, size + reserve - self._free
