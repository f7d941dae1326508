"""What was approved when a wave was prepared. It is kept out of its agents' reach.

A record holds no work. If one is lost, the manifest and Git stand in for it.
"""

import os
from collections.abc import Iterator
from glob import escape, glob

import msgspec
from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.git.repository import Repository
from seawall.system.dirs import Dirs
from seawall.system.files import name_for, read_bytes, write_atomically
from seawall.waves.names import checked_slug
from seawall.waves.plan.model import Gate

RECORD_VERSION = 1


class Seat(Struct, frozen=True):
    """All that one agent is given."""

    agent: str
    branch: str
    worktree: str  # empty for an agent that works on the target itself
    files: tuple[str, ...]
    first_port: int = 0
    temp_dir: str = ""


class WaveRecord(Struct, frozen=True):
    slug: str
    wave: int
    manifest: str
    target: str
    base: str
    seats: tuple[Seat, ...]  # none once the wave is over
    gates: tuple[Gate, ...]
    contracts: str  # the hash of what is frozen
    uncommitted: tuple[str, ...] = ()  # in the main checkout, before any agent started
    version: int = RECORD_VERSION

    def seat(self, agent: str) -> Seat | None:
        return next((seat for seat in self.seats if seat.agent == agent), None)


class _Versioned(Struct):
    version: int


class Records:
    """One repository's records: a file for each wave, so that a hook can read it cheaply."""

    def __init__(self, dirs: Dirs, repository: Repository) -> None:
        self._everywhere = f"{dirs.state}/waves"
        self.lock = f"{self._everywhere}/lock"
        self.home = f"{self._everywhere}/{name_for(repository.main_root)}"

    def load(self, slug: str, wave: int) -> WaveRecord | None:
        """The record of a wave that is under way."""
        record = _read(self._path(slug, wave))
        return record if record and record.seats else None

    def of_plan(self, slug: str) -> list[WaveRecord]:
        records = _read_all(f"{escape(self.directory(slug))}/wave*.json")
        return sorted(records, key=lambda record: record.wave)

    def in_repository(self) -> Iterator[WaveRecord]:
        return _read_all(f"{escape(self.home)}/plans/*/wave*.json")

    def on_machine(self) -> Iterator[WaveRecord]:
        return _read_all(f"{escape(self._everywhere)}/*/plans/*/wave*.json")

    def save(self, record: WaveRecord) -> None:
        path = self._path(record.slug, record.wave)
        write_atomically(path, msgspec.json.encode(record), private=True)

    def directory(self, slug: str) -> str:
        return f"{self.home}/plans/{checked_slug(slug)}"

    def _path(self, slug: str, wave: int) -> str:
        return os.path.join(self.directory(slug), f"wave{wave}.json")


def _read_all(pattern: str) -> Iterator[WaveRecord]:
    return filter(None, map(_read, sorted(glob(pattern))))


def _read(path: str) -> WaveRecord | None:
    data = read_bytes(path) or b""
    try:
        if msgspec.json.decode(data, type=_Versioned).version > RECORD_VERSION:
            raise SeawallError(f"{path} was written by a newer Seawall; upgrade this one.")
        return msgspec.json.decode(data, type=WaveRecord)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
