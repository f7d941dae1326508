"""What `find` and `fd` select, and what they do with it."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile

from msgspec import Struct

from seawall.core.text import set_of
from seawall.shell.commands import UNKNOWN, Command, Word
from seawall.shell.options import parse_arguments

FINDERS = set_of("find gfind fd fdfind")

_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_FD_RUNNERS = ("-x", "-X", "--exec", "--exec-batch")
_LEADING_OPTIONS = ("-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x")  # the last five are BSD's
_ACTIONS = set_of("-print -print0 -printf -ls -delete").union(_RUNNERS)
_NOT_TESTS = set_of("-maxdepth -mindepth -depth -xdev -mount -prune -a -and -o -or -not -follow")


class Search(Struct):
    results: list[Word]  # as patterns: `src/*.pyc`, `src/*` for all, `src/…` for some
    actions: list[list[Word]]  # commands, in which `{}` stands for a result
    deletes: bool = False
    tests: list[Word] = []

    def passes_over(self, root: str, below: str) -> bool:
        """Whether a test of depth or path certainly rules out the file `root/below`."""
        for negated, test, value in _each_test(self.tests):
            if test == "-maxdepth" and value.isdecimal() and below.count("/") >= int(value[:4]):
                return True
            is_required = test == "-path" and (negated or "-o" not in self.tests)
            if is_required and fnmatchcase(f"{root}/{below}", value) == negated:
                return True
        return False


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
        tests.append(word)
    branches = _alternatives(tests)
    acting = [branch for branch in branches if _ACTIONS.intersection(branch)] or branches
    names = dict.fromkeys(name for branch in acting for name in _selected_names(branch))
    return Search(_below(roots, list(names)), actions, "-delete" in tests, tests)


def _alternatives(tests: list[Word]) -> list[list[Word]]:
    """`-o` binds loosest, so in `-name a -o -name b -delete` only b is deleted."""
    branches: list[list[Word]] = [[]]
    depth = 0
    for word in tests:
        depth += (word == "(") - (word == ")")
        if word in ("-o", "-or") and not depth:
            branches.append([])
        else:
            branches[-1].append(word)
    return branches


def _each_test(tests: list[Word]) -> Iterator[tuple[bool, str, str]]:
    """Whether it is negated, the test, and the word after it."""
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if test.startswith("-"):
            yield before in ("!", "-not"), test, value


def _selected_names(branch: list[Word]) -> list[str]:
    """Patterns for the names that reach the branch's action. A test after `-delete` is too late."""
    names = []
    narrows = False
    for negated, test, value in _each_test(list(takewhile(lambda w: w != "-delete", branch))):
        if negated or test in _NOT_TESTS or test in _ACTIONS or value in ("*", "./*"):
            continue
        if test in ("-name", "-iname"):
            names.append(value)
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
