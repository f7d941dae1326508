"""Finding where a script runs one tool, whether as a program, a script or a module."""

from collections.abc import Iterable, Iterator, Sequence

from seawall.shell.commands import Command, Word, program_name
from seawall.shell.options import parse_arguments

_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh", "zsh")
_ENDINGS = ("py", "js", "mjs", "ts", "rb", "pl", "sh")


def invocations(commands: Iterable[Command], name: str) -> Iterator[Sequence[Word]]:
    """The arguments of each run of `name`, `tools/name.py` or `python -m package.name`."""
    wanted = _bare(program_name(name))
    for command in commands:
        words: Sequence[Word] = command.words
        if command.program.rstrip("0123456789.") in _INTERPRETERS:
            own = parse_arguments(command.args, "-m -c -W -X", stop_at_operand=True)
            # The reader gives what these two run as commands of their own.
            words = () if own.has("-m", "-c") else own.operands
        if words and _bare(program_name(words[0])) == wanted:
            yield words[1:]


def _bare(program: str) -> str:
    *rest, last = program.split(".")
    return rest[-1] if rest and last in _ENDINGS else last
