"""How a checkout's files differ from HEAD. It takes one `git status`, and writes nothing."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from seawall.git.runner import GitError, GitRunner
from seawall.git.snapshots import layout

_STATUS = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_MAX_FILES = 20_000


class Limits(Struct, frozen=True):
    file_megabytes: float = 10
    total_megabytes: float = 100
    keep: int = 200
    days: float = 7
    untracked: bool = True
    excludes: Callable[[str], bool] = lambda path: False


class Survey(Struct):
    head: str  # empty before the first commit
    branch: str
    files: dict[str, os.stat_result] = {}  # and links
    absent: list[str] = []
    left_out: dict[str, str] = {}
    umask: int = 0o022
    permissions: dict[str, int] = {}  # of unchanged files and directories, if not by the umask
    empty: list[str] = []


def list_index(git: GitRunner) -> str:
    """For `survey`. It holds for as long as the index stays the same."""
    return os.fsdecode(git.read("ls-files", "-v", "-z"))


def survey(git: GitRunner, limits: Limits, index: str, also: Collection[str] = ()) -> Survey:
    """`also` names paths to look at whatever Git says of them."""
    tracked = (entry[2:] for entry in index.split("\0")[:-1])
    with ThreadPoolExecutor(1) as pool:  # each of the two takes about as long as the other
        changes = pool.submit(_changes, git, limits, [*also, *_unwatched(git.root, index)])
        modes = layout.modes_of(git.root, tracked)
    found = changes.result()
    _add_layout(git.root, found, modes, with_empty=limits.untracked)
    return found


def _unwatched(root: str, index: str) -> list[str]:
    """Those whose changes `git status` has been told not to show, less a sparse checkout's gaps."""
    marked = re.findall(r"\0([a-zS]) ([^\0]+)", f"\0{index}")
    return [path for tag, path in marked if tag == "h" or os.path.lexists(f"{root}/{path}")]


def _add_layout(root: str, found: Survey, modes: dict[str, int], *, with_empty: bool) -> None:
    for path in found.absent:
        modes.pop(path, None)
    directories: dict[str, int] = {}
    for above in {path.rpartition("/")[0] for path in (*modes, *found.files, *found.left_out)}:
        _is_directory(root, above, directories)
    found.empty = layout.empty_directories(root, directories) if with_empty else []
    for directory in found.empty:
        _is_directory(root, directory, directories)
    for path in (*found.files, *found.left_out):
        modes.pop(path, None)
    files = {path: stat.S_IMODE(mode) for path, mode in modes.items() if stat.S_ISREG(mode)}
    found.umask = layout.likely_umask(files.values() or directories.values())
    plain, executable = 0o666 & ~found.umask, 0o777 & ~found.umask
    found.permissions = {p: mode for p, mode in files.items() if mode not in (plain, executable)}
    found.permissions |= {p: mode for p, mode in directories.items() if mode != executable}


def _changes(git: GitRunner, limits: Limits, also: Collection[str]) -> Survey:
    untracked = f"--untracked-files={'all' if limits.untracked else 'no'}"
    headers: dict[str, str] = {}
    # Taking a directory for an absent file would drop the unchanged files in it.
    tracked = [path for path in also if not _is_directory(git.root, path, {})]
    new: list[str] = []
    for entry in git.fields("status", *_STATUS, untracked):
        if entry[0] == "#":
            _, name, headers[name] = entry.split(" ", 2)
        else:
            path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1]
            (new if entry[0] == "?" else tracked).append(path.removesuffix("/"))
    if "branch.oid" not in headers:
        raise GitError("git status did not say which commit is checked out.")
    head, branch = headers["branch.oid"], headers["branch.head"]
    found = Survey("" if head == "(initial)" else head, "" if branch == "(detached)" else branch)
    # If not all fits, what lies deep is the likeliest to be installed or generated.
    new.sort(key=lambda path: path.count("/"))
    _examine(git.root, dict.fromkeys(tracked + new), limits, found)
    return found


def _examine(root: str, paths: Iterable[str], limits: Limits, found: Survey) -> None:
    room = limits.total_megabytes * 2**20
    directories: dict[str, int] = {}
    for path in paths:
        is_reachable = _is_directory(root, path.rpartition("/")[0], directories)
        status = _lstat(f"{root}/{path}") if is_reachable else None
        if status and stat.S_ISDIR(status.st_mode) and os.path.lexists(f"{root}/{path}/.git"):
            found.left_out[path] = "a repository of its own"
        elif not (status and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode))):
            found.absent.append(path)
        elif limits.excludes(path):
            found.left_out[path] = "excluded"
        elif status.st_size > limits.file_megabytes * 2**20:
            found.left_out[path] = f"larger than {limits.file_megabytes:g} MB"
        elif status.st_size > room:
            found.left_out[path] = f"past {limits.total_megabytes:g} MB in all"
        elif len(found.files) >= _MAX_FILES:
            found.left_out[path] = f"past {_MAX_FILES:,} files"
        else:
            found.files[path] = status
            room -= status.st_size


def _is_directory(root: str, path: str, modes: dict[str, int]) -> bool:
    """With no link on the way: what lies behind one is not in the checkout."""
    if path and path not in modes:
        is_reachable = _is_directory(root, path.rpartition("/")[0], modes)
        status = _lstat(f"{root}/{path}") if is_reachable else None
        if not (status and stat.S_ISDIR(status.st_mode)):
            return False
        modes[path] = stat.S_IMODE(status.st_mode)
    return True


def _lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None
