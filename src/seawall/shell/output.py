"""What a command would print, for the few programs whose output follows from their input."""

import os
import re
from collections.abc import Callable

from seawall.core.text import set_of
from seawall.shell.commands import UNKNOWN, Command, Word, normalised
from seawall.shell.find import FINDERS, read_search
from seawall.shell.git import read_git
from seawall.shell.limits import MAX_CHARACTERS, LimitError
from seawall.shell.options import parse_arguments
from seawall.shell.scope import Scope
from seawall.shell.syntax.words import unescape
from seawall.system.paths import ancestry

_SILENT = set_of("cd pushd popd export unset set true false : test [ mkdir read shift local")
_FILTERS = set_of("grep egrep fgrep rg head tail")
_PASS_THROUGH = set_of("tee sort uniq tac pv")
_UNKNOWN_LINE = UNKNOWN + "\n"


def predict_output(command: Command, scope: Scope) -> Word:
    if not command.words or command.program in _SILENT:
        return Word()
    if command.program == "cat":
        names = parse_arguments(command.args).operands or [Word("-")]
        found = (command.stdin if name == "-" else command.files.get(name) for name in names)
        output = Word("".join(_UNKNOWN_LINE if text is None else text for text in found))
    else:
        output = Word(_text(command, scope))
    output.sources = (command,)
    return output


def _text(command: Command, scope: Scope) -> str:
    if command.program in FINDERS:
        return _lines(read_search(command).results)
    if command.stdin and command.program in _PASS_THROUGH:
        return command.stdin
    if command.stdin and command.program in _FILTERS:  # of "all names", some are left
        keeps_most = parse_arguments(command.args).has("-v", "--invert-match")
        return command.stdin if keeps_most else command.stdin.replace("*\n", _UNKNOWN_LINE)
    predict = _PREDICTORS.get(command.program)
    return predict(command, scope) if predict else _UNKNOWN_LINE


def _lines(lines: list[Word] | list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _echo(command: Command, _: Scope) -> str:
    words = list(command.args)
    ending = "\n"
    while words and words[0] in ("-n", "-e", "-E", "-ne", "-en"):
        ending = "" if "n" in words.pop(0) else ending
    return unescape(" ".join(words)) + ending  # zsh and dash read escapes even without -e


def _printf(command: Command, _: Scope) -> str:
    template, *values = [word for word in command.args if word != "--"] or [Word()]
    texts = [text.replace("%%", "%") for text in re.split(r"%[-+ #\d.]*[a-zA-Z]", template)]
    slots = len(texts) - 1
    if len(template) * len(values) > MAX_CHARACTERS:
        raise LimitError(MAX_CHARACTERS, "characters")
    pieces: list[str] = []
    for start in range(0, max(len(values), 1), slots) if slots else (0,):
        filling = [*values[start : start + slots], *[""] * len(texts)]
        pieces += (unescape(text) + value for text, value in zip(texts, filling, strict=False))
    return "".join(pieces).replace("\0", "\n")


def _mktemp(command: Command, scope: Scope) -> str:
    arguments = parse_arguments(command.args, "-p --suffix")
    template = arguments.operands[0] if arguments.operands else "tmp"
    directory = arguments.value("-p", "--tmpdir")
    if not directory and (not arguments.operands or arguments.has("-t", "--tmpdir")):
        directory = Word(scope.text_of("TMPDIR", "/tmp"))
    return command.path(os.path.join(directory or "", template + UNKNOWN)) + "\n"


def _for_each_operand(transform: Callable[[Command, str], str]) -> Callable[[Command, Scope], str]:
    def predict(command: Command, _: Scope) -> str:
        operands = parse_arguments(command.args).operands
        return _lines(
            [UNKNOWN if o.startswith(UNKNOWN) else transform(command, o) for o in operands]
        )

    return predict


def _ls(command: Command, _: Scope) -> str:
    arguments = parse_arguments(command.args)
    if arguments.has("-l"):
        return _UNKNOWN_LINE
    # Of a directory it prints the bare names inside; a pattern it prints as it is given.
    names = [o if arguments.has("-d") or "*" in o else UNKNOWN for o in arguments.operands]
    return _lines(names or ["*"])


def _git(command: Command, _: Scope) -> str:
    git = read_git(command)
    if git and git.subcommand == "rev-parse" and not git.directory.startswith(UNKNOWN):
        roots = (d for d in ancestry(git.directory) if os.path.exists(f"{d}/.git"))
        if git.arguments.has("--show-toplevel"):
            return next(roots, git.directory) + "\n"
        if git.arguments.has("--git-dir", "--absolute-git-dir", "--git-common-dir"):
            return next(roots, git.directory) + "/.git\n"
    return _UNKNOWN_LINE


_realpath = _for_each_operand(lambda command, name: normalised(command.path(name)))
_PREDICTORS: dict[str, Callable[[Command, Scope], str]] = {
    "echo": _echo,
    "print": _echo,
    "printf": _printf,
    "pwd": lambda command, _: command.cwd + "\n",
    "whoami": lambda _, scope: os.path.basename(scope.text_of("HOME")) + "\n",
    "mktemp": _mktemp,
    "dirname": _for_each_operand(lambda _, name: os.path.dirname(name.rstrip("/")) or "."),
    "basename": _for_each_operand(lambda _, name: os.path.basename(name.rstrip("/"))),
    "which": _for_each_operand(lambda _, name: f"{UNKNOWN}/{name}"),
    "realpath": _realpath,
    "readlink": _realpath,
    "ls": _ls,
    "git": _git,
}
