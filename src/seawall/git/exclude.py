"""Keeping our files out of Git without touching the project's .gitignore."""

from collections.abc import Sequence

_MARK = b"# Seawall\n"


def with_exclusions(content: bytes, patterns: Sequence[str]) -> bytes:
    """The content of info/exclude with a marked line for each pattern that it lacks."""
    present = content.splitlines()
    added = b"".join(_entry(pattern) for pattern in patterns if pattern.encode() not in present)
    # Ours go first: a last line without a newline then needs no mending.
    return added + content


def without_exclusions(content: bytes, patterns: Sequence[str]) -> bytes:
    for pattern in patterns:
        content = content.replace(_entry(pattern), b"")
    return content


def _entry(pattern: str) -> bytes:
    return _MARK + pattern.encode() + b"\n"
