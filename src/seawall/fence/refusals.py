"""Finding what the fence refused. The kernel tells only the program, so its output is read."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec import Struct

from seawall.core.text import printable, some_of, well_formed
from seawall.fence.bounds import Fence
from seawall.fence.policy import RULE
from seawall.git.repository import find_repository
from seawall.system.paths import real_entry

_DENIED = re.compile(r"(?i)permission denied|EACCES|operation not permitted|disk I/O error")
# Of a refusal whose path is not told. `Permission denied (publickey)` is not one.
_DENIED_A_FILE = re.compile(r"\[Errno 13\]|EACCES: |\(os error 13\)|disk I/O error")
_NO_PRIVILEGES = re.compile(r'(?m)^(?:sudo: The "no new privileges"|bwrap: .*not permitted)')
_REMOVAL = re.compile(r"(?i)\brm|remov|unlink|delet|renam|\bmv\b|\bmove|replace|config file| -> ")
_NAME = re.compile(
    r"'([^'\n]+)'|\"([^\"\n]+)\"|[`\u2018]([^`'\u2019\n]+)|([^\s'\"`:,()]*/[^\s'\":,()]+)"
)
_BEFORE_THE_ERROR = re.compile(r"(?:: (?:cannot create )?|^)([^:]+): Permission denied")
_LEFT_LOCK = re.compile(r"unable to unlink '([^'\n]*\.git[^'\n]+\.lock)'")
_MAX_LINES, _MAX_SEARCHED = 50, 2000
_LOCK_SECONDS = 0.1  # far longer than Git holds one on a config file


class Refusal(Struct, frozen=True):
    paths: list[str]  # none if the output does not tell
    remedies: list[str]  # what would have to be exempt
    is_of_privileges: bool = False

    @property
    def message(self) -> str:
        if self.is_of_privileges:
            return "This call ran inside the fence, where nothing can gain privileges or mount."
        why = "code that Seawall cannot read may not remove, replace or truncate files"
        if self.paths:
            return f"The fence protected {some_of(self.paths)}: {why} outside its project."
        return f"The fence may have caused this error: {why} outside its project."

    def remedy(self, exempt: Iterable[str], home: str) -> str:
        """The line of config that would open the paths, with those that are exempt already."""
        if not self.remedies:
            return ""
        short = (re.sub(rf"^{re.escape(home)}(?=/|$)", "~", path) for path in self.remedies)
        listed = [msgspec.json.encode(well_formed(p)).decode() for p in (*exempt, *short)]
        line = f"exempt = [{', '.join(dict.fromkeys(listed))}]"
        return (
            f"To open it for good, put this under [rules.{RULE}] in the config: {printable(line)}"
        )


def clear_up(
    output: str, fence: Fence, directories: Sequence[str], home: str, *, since: float
) -> Refusal | None:
    """After a fenced command: what it was refused. Its relative paths start from `directories`."""
    _remove_left_locks(output, fence, directories, home, since)
    return _refusal_in(output, fence, directories, home)


def _refusal_in(output: str, fence: Fence, directories: Sequence[str], home: str) -> Refusal | None:
    if _NO_PRIVILEGES.search(output):
        return Refusal([], [], is_of_privileges=True)
    lines = (line[:2000] for line in output.splitlines() if _DENIED.search(line))
    found: dict[str, str] = {}
    is_unexplained = False
    for line in islice(lines, _MAX_LINES):
        names = list(_names_in(line))
        paths = [p for name in names for p in _places(name, directories) if os.path.lexists(p)]
        if _DENIED_A_FILE.search(line) and not (paths or any(n[0] == "/" for n in names if n)):
            # Python's rmtree gives only the last part of the name.
            paths = _search(names, [*directories, home], fence)
            is_unexplained = True
        for path in paths:
            parent = os.path.dirname(path)
            needed = parent if _REMOVAL.search(line) or os.path.isdir(path) else path
            if not fence.allows(needed) and os.access(needed, os.W_OK):
                is_too_wide = parent == home and (needed == path or os.path.isdir(path))
                found[path] = path if is_too_wide else parent
    if not (found or is_unexplained):
        return None
    wanted = set(found.values())
    widest = [p for p in sorted(wanted) if not any(p.startswith(f"{w}/") for w in wanted)]
    return Refusal(list(found), widest[:3])


def _remove_left_locks(
    output: str, fence: Fence, directories: Sequence[str], home: str, since: float
) -> None:
    """Inside the fence Git can make a lock that it cannot remove, and that would stop all Git."""
    locks = {p for name in _LEFT_LOCK.findall(output) for p in _places(name, directories)}
    locks.update((f"{home}/.gitconfig.lock", f"{home}/.git-credentials.lock"))
    if repository := find_repository(directories[0]):  # a script may hide Git's errors
        locks.update(f"{repository.common_dir}/{name}.lock" for name in ("config", "packed-refs"))
    for path in (lock for lock in locks if not fence.allows(os.path.dirname(lock))):
        with suppress(OSError):
            before = os.lstat(path)
            if before.st_ctime >= since - 0.01:  # the file system's clock is coarse
                time.sleep(_LOCK_SECONDS)
                if os.lstat(path) == before:
                    os.unlink(path)


def _names_in(line: str) -> Iterator[str]:
    yield from ("".join(groups) for groups in _NAME.findall(line))
    yield from (
        name.removeprefix("could not write config file ")
        for name in _BEFORE_THE_ERROR.findall(line)
    )


def _places(name: str, directories: Sequence[str]) -> set[str]:
    return {real_entry(os.path.join(each, name)) for each in directories if "\0" not in name}


def _search(names: list[str], roots: Sequence[str], fence: Fence) -> list[str]:
    """The protected entry of such a name, if a short search near these roots finds just one."""
    waiting = list(dict.fromkeys(each for root in roots for each in (os.path.dirname(root), root)))
    waiting = [each for each in waiting if each.count("/") > 1 or each in roots] if names else []
    found: set[str] = set()
    seen = set(waiting)
    for directory in islice(waiting, _MAX_SEARCHED):
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in () if fence.allows(directory) else islice(entries, _MAX_SEARCHED):
                if entry.name in names:
                    found.add(entry.path)
                if entry.is_dir(follow_symlinks=False) and entry.path not in seen:
                    seen.add(entry.path)
                    waiting.append(entry.path)
    return list(found) if len(found) == 1 else []
