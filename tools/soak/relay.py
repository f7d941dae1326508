"""Runs the installed launcher once for each line of input, without starting Python each time.

python -I -S relay.py PACKAGE_PARENT. An event that the resident does not answer goes on in a
fork, so the launcher falls back in a process that has imported nothing, as the command would.
"""

import posix
import sys

sys.path.append(sys.argv[1])

from seawall.runtime import launcher, wire

_RELAY = posix.getpid()
_exchange, _exit = wire.exchange, posix._exit


def _exchange_or_fork(dirs, request):
    try:
        return _exchange(dirs, request)
    except OSError:
        if not (child := posix.fork()):
            raise
    posix.waitpid(child, 0)
    return b""


def _exit_unless_relay(status):
    if posix.getpid() != _RELAY:
        _exit(status)


wire.exchange, posix._exit = _exchange_or_fork, _exit_unless_relay
for payload in sys.stdin.buffer:
    launcher._read_payload = payload.strip
    launcher.main([])
    posix.write(1, b"\n")
