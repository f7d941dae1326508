"""The process that the host starts for each event. It relays to the resident and parses nothing.

Importing `os`, `socket` and `json` would more than double its time, so it uses the built-in
modules beneath them. Whatever happens it exits 0: the host reads exit 2 as a denial.
"""

import marshal
import posix
import sys

from seawall.runtime import wire
from seawall.system.dirs import PACKAGE_PARENT, Dirs

_BROKEN = (
    b'{"systemMessage":"Seawall could not run, so this call was not checked. '
    b'Run `seawall doctor`, or reinstall it."}'
)


def main(arguments: list[str]) -> None:
    try:
        _launch(arguments)
    except BaseException:
        write_reply(_BROKEN)
    finally:
        posix._exit(0)


def _launch(arguments: list[str]) -> None:
    encoding = sys.getfilesystemencoding()
    env = {
        name.decode(encoding, "surrogateescape"): value.decode(encoding, "surrogateescape")
        for name, value in posix.environ.items()
    }
    dirs = Dirs(env)
    request = (posix.urandom(8).hex(), arguments, env, _current_directory(), _read_payload())
    try:
        write_reply(wire.exchange(dirs, marshal.dumps(request)))
        return
    except OSError as error:
        failure = error
    if sys.flags.no_site:
        import site

        site.main()
    while not _answered_alone(dirs, request, failure):
        failure = ConnectionResetError()  # the attempt may have recorded the event
        for name in [name for name in sys.modules if name.partition(".")[0] == "seawall"]:
            del sys.modules[name]
        sys.path_importer_cache.clear()


def _answered_alone(dirs: Dirs, request: tuple[object, ...], failure: OSError) -> bool:
    """False if the package was replaced meanwhile: an answer by half of it is not passed on."""
    _wait_for_installer()
    edition = _edition()

    def write_if_whole(reply: bytes) -> None:
        if _edition() != edition:
            raise ImportError
        write_reply(reply)

    try:
        from seawall.runtime.fallback import answer_alone

        answer_alone(dirs, request, write_if_whole, failure)
    except Exception:
        if _edition() == edition:
            raise
        return False
    return True


def _wait_for_installer() -> None:
    """pip takes the package's metadata away with it, and writes the new metadata last."""
    import time

    parent = PACKAGE_PARENT
    while (
        parent.endswith("-packages")
        and abs(time.time() - posix.stat(parent).st_mtime) < wire.UPGRADE_SECONDS
        and not (_edition() and any(name.startswith("seawall-") for name in posix.listdir(parent)))
    ):
        time.sleep(0.05)


def _edition() -> tuple[int, int] | None:
    try:
        status = posix.stat(wire.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _current_directory() -> str:
    try:
        return posix.getcwd()
    except OSError:  # it has been deleted
        return "/"


def _read_payload() -> bytes:
    try:
        return sys.stdin.buffer.read()
    except (OSError, AttributeError):  # there is no standard input
        return b""


def write_reply(reply: bytes) -> None:
    try:
        while reply:
            reply = reply[posix.write(1, reply) :]
    except OSError:  # the host has stopped listening
        return
