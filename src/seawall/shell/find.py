"""What `find` and `fd` select, and what they do with it."""

from itertools import takewhile

from msgspec import Struct

from seawall.core.text import set_of
from seawall.shell.commands import UNKNOWN, Command, Word
from seawall.shell.options import parse_arguments

FINDERS = set_of("find gfind fd fdfind")

_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_FD_RUNNERS = ("-x", "-X", "--exec", "--exec-batch")
_LEADING_OPTIONS = ("-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x")  # the last five are BSD's
_NOT_TESTS = set_of(
    "-maxdepth -mindepth -depth -xdev -mount -print -print0 -printf -ls -prune -delete "
    "-a -and -o -or -not -follow -regextype"
)


class Search(Struct):
    results: list[Word]  # as patterns: `src/*.pyc`, `src/*` for all, `src/…` for some
    actions: list[list[Word]]  # commands, in which `{}` stands for a result
    deletes: bool = False


def read_search(command: Command) -> Search:
    read = _fd if command.program.startswith("fd") else _find
    return read(list(command.args))


def _find(words: list[Word]) -> Search:
    while words and words[0] in _LEADING_OPTIONS:
        del words[0]
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tests: list[Word] = []
    actions = []
    rest = iter(words[len(roots) :])
    for word in rest:
        if word in _RUNNERS:
            actions.append(list(takewhile(lambda each: each not in (";", "+"), rest)))
        else:
            tests.append(word)
    names = _selected_names(tests)
    return Search(_below(roots, names), actions, deletes="-delete" in tests)


def _selected_names(tests: list[Word]) -> list[str]:
    """Patterns for the names that the expression lets through."""
    for index in range(len(tests) - 1, 0, -1):  # what is pruned is not selected
        if tests[index - 1] == "-prune" and tests[index] in ("-o", "-or"):
            tests = tests[index + 1 :]
            break
    names: list[str] = []
    narrows = False
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if not test.startswith("-") or test in _NOT_TESTS or before in ("!", "-not"):
            continue
        if test in ("-name", "-iname"):
            names += [value] if value != "*" else []
        elif test != "-type" or value not in ("f", "d"):
            narrows = True
    return names or [UNKNOWN if narrows else "*"]


def _fd(words: list[Word]) -> Search:
    own = list(takewhile(lambda word: word not in _FD_RUNNERS, words))
    action = words[len(own) + 1 :]
    if action and not any("{" in word for word in action):
        action.append(Word("{}"))
    valued = "-e --extension -t --type -d --max-depth -E --exclude -S --size"
    operands = parse_arguments(own, valued).operands
    return Search(_below(operands[1:], [UNKNOWN]), [action] if action else [])


def _below(roots: list[Word], names: list[str]) -> list[Word]:
    return [
        root.but(f"{root.rstrip('/')}/{name}") for root in roots or [Word(".")] for name in names
    ]
