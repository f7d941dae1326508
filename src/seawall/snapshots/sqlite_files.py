"""Copying a user's SQLite database, which may be in use, into one consistent file."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from urllib.parse import quote

from seawall.system.files import Stamp, stamp

LOGS = ("-wal", "-journal")
SIDECARS = (*LOGS, "-shm")
"""The endings of the files that SQLite keeps beside a database."""
HEADER = b"SQLite format 3\0"

_BUSY_SECONDS = 5.0


def is_database(path: str) -> bool:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(len(HEADER)) == HEADER
    return False


def database_of(path: str) -> str:
    """The database to which a sidecar belongs; empty for any other file."""
    stem = path.rpartition("-")[0]
    return stem if path.endswith(SIDECARS) and is_database(stem) else ""


def stamps(path: str) -> list[Stamp]:
    return [stamp(path + ending) for ending in ("", *LOGS)]


def has_log(path: str) -> bool:
    return any(log and log[1] for log in stamps(path)[1:])


def copy_with_log(path: str, copy: str) -> None:
    """Copy the files as a crash would leave them, and have SQLite recover the copy.

    It takes no lock, so it is right only if nothing was written meanwhile.
    """
    for ending in ("", *LOGS):
        with suppress(FileNotFoundError):
            shutil.copyfile(path + ending, copy + ending)
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA schema_version").fetchall()


def back_up(path: str, copy: str) -> None:
    """Copy it under SQLite's own locks, between two transactions of whoever is writing."""
    deadline = time.monotonic() + _BUSY_SECONDS

    def give_up_in_time(status: int, *_: int) -> None:
        if status != sqlite3.SQLITE_DONE and time.monotonic() > deadline:
            raise sqlite3.OperationalError("the database is locked")

    address = f"file:{quote(os.fsencode(path))}?mode=ro"
    with (
        closing(sqlite3.connect(address, uri=True, timeout=0)) as source,
        closing(sqlite3.connect(copy)) as target,
    ):
        target.execute("PRAGMA synchronous = OFF")
        source.backup(target, progress=give_up_in_time, sleep=0.001)
