"""Taking a snapshot before a call, and noting afterwards what the call did."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from zlib import crc32

from msgspec.structs import astuple

from seawall.api.secrets import matches_any
from seawall.core.text import some_of
from seawall.snapshots import catalogue, chunks, sqlite_files
from seawall.snapshots.checkouts import register
from seawall.snapshots.chunks import Draft
from seawall.snapshots.database import Database, note_failure
from seawall.snapshots.model import (
    DAY,
    MB,
    REGENERABLE,
    Limits,
    Snapshot,
    Status,
    Version,
    outermost,
    root_of,
)
from seawall.snapshots.scanning import Scan, Scanner, is_settled, status_of
from seawall.snapshots.space import Space
from seawall.system.files import name_for
from seawall.system.locks import try_lock
from seawall.system.paths import is_within, real

EXCLUDED = "excluded"

_BATCH_BYTES = 16 * MB
_BATCH_FILES = 1_000
_TURN_SECONDS = 10


class SnapshotWriter:
    """Serves one event. With `evicts`, older copies may go to make room."""

    def __init__(
        self,
        database: Database,
        limits: Limits,
        env: Mapping[str, str],
        *,
        seconds: float = float("inf"),
        evicts: bool = True,
    ) -> None:
        self.database = database
        self._limits = limits
        self._env = env
        self._evicts = evicts
        self._arrived = time.time_ns()
        self._deadline = time.monotonic() + seconds
        self._own = real(os.path.dirname(database.directory))
        self._ending: Snapshot | None = None

    def take(self, snapshot: Snapshot) -> Snapshot:
        """Save its scope, and record it. The agent's earlier calls are over by now."""
        database = self.database
        register(database, snapshot.checkout, self._limits)
        is_whole = snapshot.session and snapshot.checkout in snapshot.scope
        earlier = catalogue.running(database, snapshot.session, snapshot.agent) if is_whole else []
        self.update([*snapshot.scope, *(path for call in earlier for path in call.reach)])
        with database.transaction():
            for call in earlier:
                catalogue.set_status(database, call, Status.ENDED)
            snapshot.tick, snapshot.time = database.tick(), time.time_ns()
            snapshot.key, snapshot.is_repeat = os.urandom(5).hex(), self._is_repeat(snapshot)
            catalogue.add_snapshot(database, snapshot)
        return snapshot

    def finish(self, call: Snapshot, status: Status = Status.ENDED) -> None:
        """Save what the call has left, so that its changes can be told from later ones."""
        self._ending = call
        self.update(call.reach)
        catalogue.set_status(self.database, call, status)

    def update(self, scope: Iterable[str]) -> None:
        """Bring the store up to date with these paths. Single files go first."""
        chunks.remove_abandoned(self.database)
        roots = dict.fromkeys(scope)
        directories = [root for root in roots if os.path.isdir(root) and not os.path.islink(root)]
        for root in roots.keys() - directories:
            self._update(root)
        for root in outermost(directories):
            with self._turn(root) as is_due:
                if is_due:
                    self._update(root)

    def _is_repeat(self, snapshot: Snapshot) -> bool:
        where = "checkout = ? AND is_repeat = 0 AND tick > (SELECT changed FROM totals)"
        since = catalogue.snapshots(self.database, where, snapshot.checkout)
        return any(all(root_of(p, each.scope) for p in snapshot.scope) for each in since)

    @contextmanager
    def _turn(self, root: str) -> Iterator[bool]:
        """Sessions share their scans: one that began after an event came will do for it."""
        path = f"{self.database.directory}/scans/{name_for(root)}"
        patience = min(self._deadline, time.monotonic() + _TURN_SECONDS)
        while (lock := try_lock(path)) is None and time.monotonic() < patience:
            time.sleep(0.002)
        if lock is None:
            yield True
            return
        try:
            began = time.time_ns()
            yield (is_due := not self._arrived < int.from_bytes(os.pread(lock, 8, 0)) < began)
            if is_due and time.monotonic() < self._deadline:
                with suppress(OSError):
                    os.pwrite(lock, began.to_bytes(8), 0)
        finally:
            os.close(lock)

    def _update(self, root: str) -> None:
        setting = crc32(ascii(self._limits).encode())
        scan = Scanner(self.database, self._env, self._why_unread, setting).scan(root)
        if not (scan.changed or scan.gone or scan.listings):
            return
        self._apply_limits(root, scan)
        space = Space(self.database, self._limits, evicts=self._evicts)
        failed: list[Version] = []
        with chunks.drafting(self.database) as draft:
            batch: list[Version] = []
            for version in sorted(scan.changed.values(), key=lambda version: version.size):
                if len(batch) >= _BATCH_FILES or draft.size + version.size > _BATCH_BYTES:
                    self._commit(scan, batch, draft)
                    space.measure()
                if not (version.unsaved or version.is_directory):
                    if not self._copy(version, draft, space):
                        continue
                    failed += [version] if version.unsaved else []
                batch.append(version)
            for version in failed:  # so that the next scan tries again
                if listing := scan.listings.get(os.path.dirname(version.path)):
                    listing.signature = 0
            self._commit(scan, batch, draft, is_last=True)
        if failed:
            names = some_of([f"{version.path} ({version.unsaved})" for version in failed])
            note_failure(self.database.directory, f"{names} could not be saved.")

    def _why_unread(self, directory: str) -> str:
        if directory == self._own or is_within(directory, self.database.directory):
            return REGENERABLE
        return EXCLUDED if self._is_excluded(f"{directory}/") else ""

    def _is_excluded(self, path: str) -> bool:
        return bool(self._limits.exclude) and matches_any(path, self._limits.exclude)

    def _apply_limits(self, root: str, scan: Scan) -> None:
        """Mark the files that the options leave out. What is committed does not count."""
        limits = self._limits
        files = [v for v in scan.changed.values() if not (v.is_directory or v.in_git)]
        for version in files:
            version.unsaved = EXCLUDED if self._is_excluded(version.path) else ""
        is_full = scan.size > limits.total_bytes
        if not (files and (is_full or any(v.size > limits.file_bytes for v in files))):
            return
        from seawall.git.inventory import Inventory

        directory = root if root in scan.listings or os.path.isdir(root) else os.path.dirname(root)
        committed = Inventory(directory, self._env, 3).unchanged()
        every = (catalogue.state(self.database, [root]) if is_full else {}) | scan.changed
        passed_over, room = committed.union(scan.gone), limits.total_bytes
        # Small files first: they are the likeliest to be someone's work.
        for version in sorted(every.values(), key=lambda v: (v.size, v.path.count("/"))):
            if version.in_git or version.path in passed_over or version.unsaved == EXCLUDED:
                continue
            if version.size > limits.file_bytes:
                version.unsaved = f"larger than {limits.file_bytes / MB:g} MB"
            elif version.size > room:
                version.unsaved = f"past {limits.total_bytes / MB:g} MB in all"
            else:
                room -= version.size

    def _copy(self, version: Version, draft: Draft, space: Space) -> bool:
        """Give the version its content, or the reason that it has none. False if it has gone."""
        if time.monotonic() > self._deadline:
            version.unsaved = "there was no time to copy it"
        elif refusal := space.claim(version.size):
            version.unsaved = refusal
        else:
            try:
                version.chunks, version.size = _read(version, draft)
            except (OSError, sqlite3.Error) as error:
                version.unsaved = (getattr(error, "strerror", "") or str(error)).lower()
                return not isinstance(error, FileNotFoundError) or os.path.lexists(version.path)
        return True

    def _commit(
        self, scan: Scan, batch: list[Version], draft: Draft, *, is_last: bool = False
    ) -> None:
        database = self.database
        with database.transaction():
            calls = catalogue.open_calls(database)
            recorder = _Recorder(database, draft, calls, self._ending, self._limits)
            for path in scan.gone:
                recorder.remove(path)
            for version in batch:
                recorder.put(version)
            recorder.close()
            if is_last:
                for path in scan.gone_directories:
                    database.run("DELETE FROM listings WHERE path = ?", path)
                for path, listing in scan.listings.items():
                    database.run(
                        "REPLACE INTO listings VALUES (?,?,?,?,?,?)", path, *astuple(listing)
                    )
        scan.gone.clear()
        batch.clear()
        draft.clear()


class _Recorder:
    """Writes the changes of one tick, each with the call that made it."""

    def __init__(
        self,
        database: Database,
        draft: Draft,
        calls: Sequence[Snapshot],
        ending: Snapshot | None,
        limits: Limits,
    ) -> None:
        self._database = database
        self._draft = draft
        self._tick = database.tick()
        self._kept_until = time.time_ns() + int(limits.days * DAY)
        self._directories: set[str] = set()
        self._blamed: set[int] = set()
        # Of two calls that reach a path, the later in this order is the likelier.
        ordered = [*sorted(calls, key=lambda call: (-call.status, call.tick)), ending]
        self._calls = {root: call for call in ordered if call for root in call.reach}

    def remove(self, path: str) -> None:
        last = catalogue.live_version(self._database, path)
        # Another session may have seen it come back since we looked.
        if last and not ((status := status_of(path)) and status.st_mode == last.mode):
            is_repacked = last.in_git and os.path.basename(path).startswith("pack-")
            is_repacked &= os.path.isdir(os.path.dirname(path))
            self._end(last, self._blame(path, None), None if is_repacked else self._kept_until)

    def put(self, version: Version) -> None:
        last = catalogue.live_version(self._database, version.path)
        if last and (version.equals(last) or _may_be_the_same(last, version)):
            self._amend(last, version)
            return
        version.born, version.made_by = self._tick, self._blame(version.path, last)
        if last:
            self._end(last, version.made_by, None)
        self._draft.keep(version.chunks)
        catalogue.add_version(self._database, version)
        self._directories.add(os.path.dirname(version.path))

    def close(self) -> None:
        run = self._database.run
        for directory in self._directories:  # a scan of one file knows nothing of its neighbours
            run("INSERT OR IGNORE INTO listings VALUES (?, 0, x'', x'', 0, 0)", directory)
            run("UPDATE listings SET signature = 0 WHERE path = ?", directory)
        for tick in self._blamed:
            run("UPDATE snapshots SET is_repeat = 0 WHERE tick = ?", tick)
        if self._directories:
            run("UPDATE totals SET changed = ?", self._tick)

    def _amend(self, last: Version, version: Version) -> None:
        """The same state, perhaps with another stamp, or with a copy at last."""
        if version.unsaved and not (last.unsaved or last.is_directory):
            return
        if last.unsaved:
            self._draft.keep(version.chunks)
        new = (version.stamp, version.chunks, version.unsaved)
        if new != (last.stamp, last.chunks, last.unsaved):
            change = "UPDATE versions SET stamp = ?, chunks = ?, unsaved = ? WHERE row = ?"
            self._database.run(change, *new, last.row)

    def _end(self, last: Version, call: int | None, kept_until: int | None) -> None:
        change = "UPDATE versions SET died = ?, ended_by = ?, vanished = ? WHERE row = ?"
        self._database.run(change, self._tick, call, kept_until, last.row)
        self._directories.add(os.path.dirname(last.path))

    def _blame(self, path: str, replaced: Version | None) -> int | None:
        """The call that names the path most closely."""
        call = self._calls.get(root_of(path, self._calls)) if self._calls else None
        # While a server runs, the person goes on editing.
        if call is None or (replaced and call.status == Status.BACKGROUND):
            return None
        self._blamed.add(call.tick)
        return call.tick


def _may_be_the_same(last: Version, version: Version) -> bool:
    """Of a file that had no copy, and was too fresh to have a stamp."""
    is_unknown = bool(last.unsaved) and not last.stamp
    return is_unknown and (last.mode, last.size) == (version.mode, version.size)


def _read(version: Version, draft: Draft) -> tuple[bytes, int]:
    path = version.path
    if version.is_link:
        return draft.add(BytesIO(os.readlink(os.fsencode(path))))
    # It may have become a pipe or a link since the scan.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not file.peek().startswith(sqlite_files.HEADER):
            return draft.add(file)
    return _read_database(path, draft)


def _read_database(path: str, draft: Draft) -> tuple[bytes, int]:
    """Byte for byte if it is at rest, and otherwise as it was between two transactions."""
    if not all(is_settled(each[2]) for each in sqlite_files.stamps(path) if each):
        time.sleep(0.025)
    before, source = sqlite_files.stamps(path), path
    if all(is_settled(each[2]) for each in before if each):
        with suppress(sqlite3.Error):
            if sqlite_files.has_log(path):
                sqlite_files.copy_with_log(path, source := _new_file(draft))
            with open(source, "rb") as file:
                content = draft.add(file)
            if sqlite_files.stamps(path) == before:
                return content
    sqlite_files.back_up(path, source := _new_file(draft))
    with open(source, "rb") as file:
        return draft.add(file)


def _new_file(draft: Draft) -> str:
    return f"{draft.scratch()}/database-{os.urandom(4).hex()}"
