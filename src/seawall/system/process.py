"""Child processes: each has its own process group and a deadline, or is cut loose."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

_SIGKILL = 9  # the same everywhere, and cheaper than importing signal


class Completed(Struct, frozen=True):
    status: int | None  # None if the deadline ended it
    stdout: bytes
    stderr: bytes


def run(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    seconds: float,
    stdin: bytes = b"",
) -> Completed:
    """Run a program to its end. At the deadline it is killed, with all that it started."""
    from subprocess import PIPE, Popen, TimeoutExpired

    with Popen(
        argv, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    ) as child:
        try:
            stdout, stderr = child.communicate(stdin, timeout=seconds)
        except TimeoutExpired as late:
            kill(-child.pid)
            return Completed(None, late.stdout or b"", late.stderr or b"")
        except BaseException:
            kill(-child.pid)
            raise
    return Completed(child.returncode, stdout, stderr)


def kill(pid: int) -> None:
    """End a process, or with a negative id a group, unless it has gone already."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, _SIGKILL)


def start_detached(argv: Sequence[str], env: Mapping[str, str], keep: int) -> None:
    """Start a program that outlives us. Of our descriptors it gets only `keep`.

    It takes two forks: a host kills a hook's descendants, even those in their own session, and
    waits for pipes that they inherit. Call this only from a process with a single thread.
    """
    if middle := os.fork():
        os.waitpid(middle, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            os.chdir("/")
            nothing = os.open(os.devnull, os.O_RDWR)
            for standard in range(3):
                os.dup2(nothing, standard)
            os.set_inheritable(keep, True)
            os.closerange(3, keep)
            os.closerange(keep + 1, 1024)
            os.execve(argv[0], list(argv), env)
    finally:
        os._exit(0)
