"""The processes that descend from this one. No other is ever signalled."""

import ctypes
import os
import time
from contextlib import suppress
from pathlib import Path

from seawall.system.process import kill

_SET_CHILD_SUBREAPER = 36
_PATIENCE_SECONDS = 10


def adopt_orphans():
    """A process that cuts itself loose stays our descendant, so none can hide."""
    if ctypes.CDLL(None, use_errno=True).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "orphans cannot be adopted")


def descendants(pid):
    """Those that are alive, parents first."""
    children = {}
    for entry in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError):
            state, parent, *_ = Path(f"/proc/{entry}/stat").read_bytes().rpartition(b")")[2].split()
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(entry))
    found = list(children.get(pid, ()))
    for child in found:
        found += children.get(child, ())
    return found


def end_stragglers():
    """End the descendants that do not leave by themselves. The result is their command lines."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (left := descendants(os.getpid())) and time.monotonic() < deadline:
        time.sleep(0.1)
    commands = []
    for pid in left:
        with suppress(OSError):
            commands.append(Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " "))
        kill(pid)
    reap_orphans()
    return commands


def reap_orphans():
    """Only while no child of our own is being waited for."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def footprint(pid):
    """Kibibytes in memory and open descriptors, or None if the process has gone."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") // 1024, len(os.listdir(f"/proc/{pid}/fd"))
    return None
