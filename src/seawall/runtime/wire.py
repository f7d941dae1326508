"""How a launcher and a resident find and speak to each other. It is on the warm path.

The resident greets a new connection with READY. Only then does the launcher send its request, so
a resident that wakes late acts on nothing. While it works it sends HEARTBEATs, and at the end
REPLY and the output. A request is marshal data: both ends run the same interpreter, and the socket
is for its owner only.
"""

import _socket
import posix
import sys

from seawall.system.dirs import PACKAGE_PARENT, Dirs

READY = b"+"
HEARTBEAT = b"."
REPLY = b"="

HEARTBEAT_SECONDS = 0.2
PATIENCE_SECONDS = 1.0
UPGRADE_SECONDS = 15  # that an installer may take to put the package back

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
        while not (received := _receive(connection).lstrip(HEARTBEAT)):
            pass
        if not received.startswith(REPLY):
            raise ConnectionResetError
        return receive_frame(connection, received[1:])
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


def receive_frame(connection: _socket.socket, start: bytes = b"") -> bytes:
    """Nothing follows a frame, so most come with one read."""
    data = bytearray(start)
    while len(data) < _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES]):
        data += _receive(connection)
    return bytes(data[_LENGTH_BYTES:])


def _receive(connection: _socket.socket) -> bytes:
    if not (chunk := connection.recv(2**16)):
        raise ConnectionResetError
    return chunk
