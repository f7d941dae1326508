"""Run a command with no network but loopback, where the system lets us arrange that.

python -m tools.offline COMMAND...
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def main(command):
    if command[0] == "--inside":
        with socket.socket() as any_socket:
            request = struct.pack("16sH22x", b"lo", _UP_AND_RUNNING)
            fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, request)
        command = command[1:]
    else:
        inside = [sys.executable, __file__, "--inside"]
        enter = ["unshare", "-n", *inside]
        if user := os.geteuid():  # root for long enough to bring loopback up, then oneself again
            as_before = ["unshare", f"--map-user={user}", f"--map-group={os.getegid()}"]
            enter = ["unshare", "-rn", *inside, *as_before]
        if shutil.which("unshare") and _succeeds([*enter, "true"]):
            command = [*enter, *command]
        else:
            print("No network namespace can be made here; running without one.", file=sys.stderr)
    os.execvp(command[0], command)


def _succeeds(command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


if __name__ == "__main__":
    main(sys.argv[1:])
