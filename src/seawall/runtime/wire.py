"""How a launcher and a resident find and speak to each other. It is on the warm path.

The resident greets a new connection with READY. Only then does the launcher send its request, so
a resident that wakes late acts on nothing. While it works it sends HEARTBEATs, and at the end
REPLY and the output. A request is marshal data: both ends run the same interpreter, and the socket
is for its owner only.
"""

import _socket
import posix
import sys

from seawall.system.dirs import Dirs

READY = b"+"
HEARTBEAT = b"."
REPLY = b"="

HEARTBEAT_SECONDS = 0.2
PATIENCE_SECONDS = 1.0

PACKAGE_PARENT = __file__.rsplit("/", 3)[0]

_LENGTH_BYTES = 8


def resident_name(dirs: Dirs) -> str:
    """One for each installation, and for each machine or container that shares the directory."""
    identity = f"{posix.uname().nodename} {sys.executable} {PACKAGE_PARENT} {dirs.config}"
    return f"{int.from_bytes(identity.encode(errors='replace')) % (2**61 - 1):x}"


def exchange(dirs: Dirs, request: bytes) -> bytes:
    """The resident's reply. Raises OSError if it is absent, gone or silent."""
    connection = connect(dirs)
    try:
        connection.sendall(framed(request))
        while (signal := connection.recv(1)) == HEARTBEAT:
            pass
        if signal != REPLY:
            raise ConnectionResetError
        return receive_frame(connection)
    finally:
        connection.close()


def connect(dirs: Dirs) -> _socket.socket:
    """A connection that the resident has greeted. This leaves the process in another directory.

    A socket's path may have only 104 bytes on macOS, so it is named from inside its directory.
    """
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(PATIENCE_SECONDS)
        posix.chdir(dirs.run)
        connection.connect(f"{resident_name(dirs)}.sock")
        if connection.recv(1) != READY:
            raise ConnectionRefusedError
    except OSError:
        connection.close()
        raise
    return connection


def framed(data: bytes) -> bytes:
    return len(data).to_bytes(_LENGTH_BYTES) + data


def receive_frame(connection: _socket.socket) -> bytes:
    return _receive(connection, int.from_bytes(_receive(connection, _LENGTH_BYTES)))


def _receive(connection: _socket.socket, size: int) -> bytes:
    chunks = []
    while size:
        chunk = connection.recv(min(size, 2**20))
        if not chunk:
            raise ConnectionResetError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
