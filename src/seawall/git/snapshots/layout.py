"""What Git does not see in a checkout: permissions, and directories with nothing in them."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

_LEAF_LINKS = 2  # each subdirectory adds one; file systems that do not count them say 1


def modes_of(root: str, paths: Iterable[str]) -> dict[str, int]:
    """The type and permissions of those that exist."""
    modes = {}
    base = os.open(root, os.O_RDONLY)
    try:
        for path in paths:
            try:
                modes[path] = os.lstat(path, dir_fd=base).st_mode
            except OSError:
                continue
    finally:
        os.close(base)
    return modes


def likely_umask(modes: Iterable[int]) -> int:
    """The one that explains most of these files, so that only the others need be recorded."""
    for mode, _ in Counter(modes).most_common(1):
        return 0o777 & ~(mode | (mode & 0o444) >> 2)
    return 0o022


def empty_directories(root: str, occupied: Collection[str]) -> list[str]:
    """The trees without a file that branch off from the directories known to hold some."""
    found: list[str] = []
    for directory in ("", *occupied):
        for name in _subdirectories(f"{root}/{directory}"):
            path = os.path.join(directory, name)
            found += [] if path in occupied else _if_hollow(root, path)
    return sorted(found)


def _subdirectories(directory: str) -> list[str]:
    with suppress(OSError):
        if os.stat(directory).st_nlink != _LEAF_LINKS:
            with os.scandir(directory) as entries:
                return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []


def _if_hollow(root: str, top: str) -> list[str]:
    """It and the directories below it. The first file ends the search, so node_modules is cheap."""
    found, waiting = [], [top]
    try:
        while waiting:
            found.append(directory := waiting.pop())
            with os.scandir(f"{root}/{directory}") as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        return []
                    waiting.append(f"{directory}/{entry.name}")
    except OSError:
        return []
    return found
