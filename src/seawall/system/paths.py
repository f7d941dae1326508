"""Comparing paths the way the file system does.

Paths are strings on the hook's path: importing pathlib costs as much as starting Python.
"""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase


def real(path: str) -> str:
    """The path with its links followed, as far as they exist."""
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return os.path.normpath(path)


def real_entry(path: str) -> str:
    """The entry that `rm` would take: a link at the end is itself, unless a slash follows."""
    parent, name = os.path.split(path)
    return real(path) if name in ("", ".", "..") else os.path.join(real(parent), name)


def ancestry(path: str) -> Iterator[str]:
    """The path, then each directory above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent


def is_within(path: str, directory: str) -> bool:
    """Whether the path is the directory or lies below it. Both are absolute and normalised."""
    prefix = directory.rstrip("/") + "/"
    head = (path + "/")[: len(prefix)]
    if head == prefix:
        return True
    # Only the file system knows whether it tells Project from project.
    try:
        return head.casefold() == prefix.casefold() and os.path.samefile(head, prefix)
    except (OSError, ValueError):
        return False


def covers(pattern: str, path: str) -> bool:
    """Whether a path or shell pattern may name `path` or a directory above it.

    Letter case is ignored, as it is on macOS, so use this to protect and never to permit.
    """
    wanted, actual = segments(pattern), segments(path)
    return len(wanted) <= len(actual) and all(map(name_matches, wanted, actual))


def reaches_into(pattern: str, directory: str) -> bool:
    """Whether a path or shell pattern may name the directory or something below it."""
    wanted, actual = segments(pattern), segments(directory)
    return len(wanted) >= len(actual) and all(map(name_matches, wanted, actual))


def name_matches(pattern: str, name: str) -> bool:
    pattern, name = pattern.casefold(), name.casefold()
    if pattern == name:
        return True
    is_hidden_from_pattern = name.startswith(".") and not pattern.startswith(".")
    return is_pattern(pattern) and not is_hidden_from_pattern and fnmatchcase(name, pattern)


def is_pattern(text: str) -> bool:
    # Longer than any file name, it matches nothing, and would be slow to compile.
    return len(text) < 256 and ("*" in text or "?" in text or "[" in text)


def segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


def from_home(path: str, home: str) -> str:
    """A path from a config file, in which `~` is the home directory."""
    return home + path[1:] if path == "~" or path.startswith("~/") else path
