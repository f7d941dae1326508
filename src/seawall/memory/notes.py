"""Changing the agent's own memory files, which other sessions write without taking our lock.

Before a file is replaced it gets a second, hidden name. A session that had it open goes on writing
there, and a hidden file that turns out to have changed is brought back as an overflow file.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b
from io import StringIO
from itertools import count

from seawall.core.errors import SeawallError
from seawall.system.encoding import decoded, encoded_like, newline_of
from seawall.system.files import read_bytes, write_atomically
from seawall.system.locks import locked

_HIDDEN = ".seawall-replaced-"
_LATE_WRITE_SECONDS = 60
_LIMIT = 2**26
_ANY_BYTES = "surrogateescape"
_END = r"(?:\r\n?|\n)"


def section_of(text: str, title: str) -> str:
    found = re.search(rf"(?ims)^## +{re.escape(title)}\b[^\n]*\n(.*?)(?=^##? |\Z)", text)
    return found[1].strip() if found else ""


def set_section(path: str, title: str, body: str, lock: str) -> None:
    """Put a quotation under a heading, which is added at the end if need be.

    Only the earlier quotation is replaced. What an agent appends lands under the same heading.
    """

    def change(old: bytes) -> bytes:
        text = decoded(old, path, _ANY_BYTES)
        ending = newline_of(text)
        quotation = (f"> {line}" for line in body.splitlines())
        section = ending.join([f"## {title}", *quotation, "", ""])
        earlier = rf"(?<![^\r\n])## {re.escape(title)}{_END}(?:> [^\r\n]*{_END})*{_END}?"
        if found := re.search(earlier, text):
            text = text[: found.start()] + section + text[found.end() :]
        else:
            text = text + ending * (bool(text) + (text[-1:] not in "\r\n")) + section
        return encoded_like(old, text, _ANY_BYTES)

    rewrite(path, change, lock)


def move_overflow(path: str, limit: int, lock: str) -> str:
    """Cut a file to `limit` lines, the last pointing to the rest. The result is where that is."""
    moved_to = ""

    def change(old: bytes) -> bytes:
        nonlocal moved_to
        lines = StringIO(decoded(old, path, _ANY_BYTES), newline="").readlines()
        if len(lines) <= limit:
            return old
        moved_to = next(_free_overflow_names(os.path.dirname(os.path.realpath(path))))
        rest = encoded_like(old, "".join(lines[limit - 1 :]), _ANY_BYTES)
        write_atomically(moved_to, rest, private=True)
        name = os.path.basename(moved_to)
        pointer = f"- Continued in [{name}]({name}){newline_of(lines[0])}"
        return encoded_like(old, "".join(lines[: limit - 1]) + pointer, _ANY_BYTES)

    rewrite(path, change, lock)
    return moved_to


def rewrite(path: str, change: Callable[[bytes], bytes], lock: str) -> None:
    path = os.path.realpath(path)
    directory = os.path.dirname(path)
    with locked(lock):
        old = read_bytes(path, _LIMIT)
        if (new := change(old or b"")) == old:
            return
        draft = f"{directory}/.seawall-draft"
        write_atomically(draft, new)
        if old is not None:
            os.chmod(draft, os.stat(path).st_mode)
            # Only now, so that whatever has taken the file's place meanwhile is what is kept.
            _keep(path, f"{directory}/{_HIDDEN}{os.urandom(4).hex()}-{_digest(old)}")
        os.replace(draft, path)
        _recover_late_writes(directory)


def tidy(directory: str, lock: str) -> None:
    """Bring back what was written to a replaced file, and drop those that hold nothing new."""
    with locked(lock):
        _recover_late_writes(directory)


def _keep(path: str, hidden: str) -> None:
    try:
        os.link(path, hidden)
    except OSError as error:
        raise SeawallError(f"{path} cannot be replaced safely: {error.strerror}") from error


def _recover_late_writes(directory: str) -> None:
    with suppress(FileNotFoundError):
        for entry in list(os.scandir(directory)):
            if not entry.name.startswith(_HIDDEN):
                continue
            status = entry.stat()
            if status.st_nlink > 1:  # we were killed before the file was replaced
                os.unlink(entry.path)
            elif not entry.name.endswith(_digest(read_bytes(entry.path, _LIMIT) or b"")):
                os.rename(entry.path, next(_free_overflow_names(directory)))
            elif time.time() - status.st_ctime > _LATE_WRITE_SECONDS:
                os.unlink(entry.path)


def _free_overflow_names(directory: str) -> Iterator[str]:
    stem = f"{directory}/overflow-{time.strftime('%Y-%m-%d')}"
    paths = (f"{stem}-{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
    return (path for path in paths if not os.path.lexists(path))


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()
