"""Many commits in quick succession, without a Git process for each."""

import hashlib
import os
import re
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress

from seawall.git.history import as_message, make_commit
from seawall.git.loose import OBJECT_ID, loose_commit
from seawall.git.repository import find_repository
from seawall.git.runner import GitRunner

_UNUSUAL_SETTING = re.compile(r"extensions\.|core\.(sharedrepository|fsync)")
# With a signature or an encoding, there are more.
_PLAIN_HEADERS = re.compile(
    rb"tree [0-9a-f]{40}\n(?:parent \w+\n)*"
    rb"(?P<people>author .*\ncommitter .* (?P<second>\d+) \S+\n\n)"
)


class CommitSeries:
    """Git makes the first commit of each second. If that is plain, the rest are modelled on it."""

    def __init__(self, git: GitRunner, *, sign: bool = True) -> None:
        self._git = git
        self._sign = sign
        self._model: re.Match[bytes] | None = None

    def make(self, tree: str, parents: Sequence[str], message: str) -> str:
        """A commit that no branch has yet. The caller knows that the tree and parents exist."""
        if (people := self._people_now()) and all(map(OBJECT_ID.fullmatch, [tree, *parents])):
            links = [f"tree {tree}\n", *(f"parent {each}\n" for each in dict.fromkeys(parents))]
            with suppress(OSError):  # Git will say what is wrong
                return self._store("".join(links).encode() + people + as_message(message))
        commit = make_commit(self._git, tree, parents, message, sign=self._sign)
        self._model = _PLAIN_HEADERS.match(loose_commit(self._git.root, commit))
        return commit

    def _people_now(self) -> bytes:
        """The headers after the parents, or nothing if this commit is for Git to make."""
        model = self._model
        if model is None or int(model["second"]) != int(time.time()):
            return b""
        return b"" if self._git.has_setting(_UNUSUAL_SETTING) else model["people"]

    def _store(self, text: bytes) -> str:
        repository = find_repository(self._git.root)
        assert repository, "the model was read from it"
        whole = b"commit %d\0%s" % (len(text), text)
        commit = hashlib.sha1(whole, usedforsecurity=False).hexdigest()
        directory = f"{repository.common_dir}/objects/{commit[:2]}"
        os.makedirs(directory, exist_ok=True)
        draft = f"{directory}/tmp_obj_{os.urandom(6).hex()}"  # a name that `git gc` clears away
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as file:
            file.write(zlib.compress(whole, zlib.Z_BEST_SPEED))
        os.rename(draft, f"{directory}/{commit[2:]}")
        return commit
