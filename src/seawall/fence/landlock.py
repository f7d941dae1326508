"""The fence on Linux. It runs before each fenced call, so it imports only built-in modules.

Importing `ctypes` would add half an interpreter start, and a Landlock library several.
"""

import _ctypes
import posix
import sys

TRUNCATION_VERSION = 3  # Linux 6.2
_OLDEST_VERSION = 2  # the first refuses every move between directories

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_SET_NO_NEW_PRIVS = 38
_REMOVE_DIR, _REMOVE_FILE, _REFER, _TRUNCATE = 1 << 4, 1 << 5, 1 << 13, 1 << 14


def version() -> int:
    """The kernel's version of Landlock; 0 if it has none that we can use."""
    found = _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
    return found if found >= _OLDEST_VERSION else 0


def restrict(exempt: list[str], protected: list[str]) -> None:
    """From now on, this process and its children destroy files only in what is exempt."""
    if not (found := version()):
        raise OSError("this kernel has no Landlock, which needs Linux 5.19 or newer")
    of_files = _TRUNCATE if found >= TRUNCATION_VERSION else 0
    of_directories = of_files | _REMOVE_DIR | _REMOVE_FILE | _REFER
    ruleset = _call("syscall", _CREATE_RULESET, of_directories.to_bytes(8, sys.byteorder), 8, 0)
    if ruleset < 0:
        raise OSError("the kernel refused to make a Landlock ruleset")
    try:
        _grant_at(ruleset, "/", _REFER)  # so that a file can be moved out of the project
        for path in exempt:
            for part in _around(path, protected):
                _grant_at(ruleset, part, of_directories, of_files)
        for output in (1, 2):  # `> /dev/stderr` truncates the file that it stands for
            _grant(ruleset, output, of_files)
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        if _call("syscall", _RESTRICT_SELF, ruleset, 0):
            raise OSError("the kernel refused the Landlock ruleset")
    finally:
        posix.close(ruleset)


def _around(path: str, protected: list[str]) -> list[str]:
    """The path or, since a grant has no exceptions, all in it but the way to what is protected."""
    prefix = path.rstrip("/") + "/"
    inside = [each for each in protected if each.startswith(prefix)]
    if not inside:
        return [path]
    try:
        children = [prefix + name for name in posix.listdir(path)]
    except OSError:
        return []
    return [part for child in children if child not in inside for part in _around(child, inside)]


def _grant_at(ruleset: int, path: str, *choices: int) -> None:
    """Grant the first of these rights that suits the kind of file, if there is such a file."""
    try:
        descriptor = posix.open(path, posix.O_PATH | posix.O_NOFOLLOW)
    except OSError:
        return
    any(_grant(ruleset, descriptor, rights) for rights in choices)
    posix.close(descriptor)


def _grant(ruleset: int, descriptor: int, rights: int) -> bool:
    rule = rights.to_bytes(8, sys.byteorder) + descriptor.to_bytes(4, sys.byteorder)
    return _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0) == 0


def _call(function: str, *arguments: int | bytes) -> int:
    address = _ctypes.dlsym(_ctypes.dlopen(None), function)  # type: ignore[arg-type]
    return int(_ctypes.call_function(address, arguments))
