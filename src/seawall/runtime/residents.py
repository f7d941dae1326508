"""Starting, finding and stopping residents.

A resident holds a lock for as long as it lives, on a file that has its process id. So a held lock
proves that the id is still that resident's, and no other process is ever signalled.
"""

import os
import sys
import time
from contextlib import suppress

from seawall.runtime import wire
from seawall.system import process
from seawall.system.dirs import LOCATING_VARIABLES, Dirs
from seawall.system.files import peek_text
from seawall.system.locks import try_lock

_BOOT = (
    "import sys,site;sys.path.append(sys.argv[1]);site.main();"
    "from seawall.runtime.resident import main;main(int(sys.argv[2]))"
)
_SIGTERM = 15
_STOP_SECONDS = 3.0


def start_resident(dirs: Dirs, env: dict[str, str], *, replace: bool = False) -> None:
    """Start one unless one is there. With `replace`, first end one that still does not answer."""
    lock_path = f"{dirs.run}/{wire.resident_name(dirs)}.lock"
    if replace and (pid := _holder(lock_path)) and not _answers(dirs):
        _end(pid, lock_path, grace=0)
    if (lock := try_lock(lock_path)) is None:
        return
    os.ftruncate(lock, 0)
    # It gets none of the session's variables: each request brings its own.
    kept = (*LOCATING_VARIABLES, "LANG", "LC_ALL", "LC_CTYPE")
    argv = [sys.executable, "-I", "-S", "-c", _BOOT, wire.PACKAGE_PARENT, str(lock)]
    process.start_detached(argv, {key: env[key] for key in kept if key in env}, keep=lock)
    os.close(lock)


def running_residents(dirs: Dirs) -> dict[int, str]:
    """The process id and lock file of each resident of this state directory on this machine."""
    try:
        paths = [f"{dirs.run}/{name}" for name in os.listdir(dirs.run) if name.endswith(".lock")]
    except OSError:
        return {}
    return {pid: path for path in paths if (pid := _holder(path))}


def stop_residents(dirs: Dirs) -> list[int]:
    residents = running_residents(dirs)
    for pid, lock_path in residents.items():
        _end(pid, lock_path, grace=_STOP_SECONDS)
    return list(residents)


def claim(lock: int) -> None:
    """Called by the resident, which has inherited the lock."""
    os.set_inheritable(lock, False)
    os.write(lock, f"{os.getpid()} {_process_space()}\n".encode())


def _process_space() -> str:
    """Where a process id means what it means to us."""
    with suppress(OSError):
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    return os.uname().nodename


def _holder(lock_path: str) -> int | None:
    deadline = time.monotonic() + _STOP_SECONDS
    while _is_held(lock_path) and time.monotonic() < deadline:
        pid, _, space = peek_text(lock_path).strip().partition(" ")
        if pid.isdecimal():
            return int(pid) if space == _process_space() else None
        time.sleep(0.01)  # it is starting
    return None


def _is_held(lock_path: str) -> bool:
    try:
        lock = try_lock(lock_path)
    except OSError:
        return False
    if lock is not None:
        os.close(lock)
    return lock is None


def _answers(dirs: Dirs) -> bool:
    try:
        wire.connect(dirs).close()
    except OSError:
        return False
    return True


def _end(pid: int, lock_path: str, grace: float) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, _SIGTERM)
    if not _wait_for_release(lock_path, grace) and _holder(lock_path) == pid:
        process.kill(pid)
        _wait_for_release(lock_path, _STOP_SECONDS)


def _wait_for_release(lock_path: str, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while _is_held(lock_path):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.01)
    return True
