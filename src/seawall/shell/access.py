"""Which files a command reads, writes or removes."""

import os
from collections.abc import Callable, Iterator
from enum import StrEnum

from msgspec import Struct

from seawall.core.text import set_of
from seawall.shell.commands import UNKNOWN, Command, Word
from seawall.shell.find import FINDERS, Search, read_search
from seawall.shell.git import read_git
from seawall.shell.options import Arguments, parse_arguments


class Use(StrEnum):
    READ = "read"
    WRITE = "write"
    REMOVE = "remove"
    MOVE = "move"  # away from this path
    CHMOD = "chmod"  # or chown


class Access(Struct, frozen=True):
    use: Use
    path: str  # absolute but not normalised; it may hold patterns and UNKNOWN
    recursive: bool = False
    content: str | None = None  # what a written file then holds, where that is known
    command: Command | None = None
    name: Word = Word()  # the path as the command gives it

    @property
    def search(self) -> Search | None:
        """The search that names the path, whose last part then stands for names at any depth."""
        for command in (self.command, *(self.name.upstream() if self.name.sources else ())):
            if command and command.program in FINDERS:
                return read_search(command)
        return None


GREPS = set_of("grep egrep fgrep zgrep rg ag ack")
_GREP_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C -g --glob -t --type -T --include --exclude "
    "--exclude-dir --context"
)
# Programs that print what they read, and their options that take a value.
_PRINTERS = {
    **dict.fromkeys(
        set_of("cat tac nl less more bat batcat strings od xxd hexdump rev paste column diff zcat"),
        "",
    ),
    **dict.fromkeys(("head", "tail"), "-n -c --lines --bytes"),
    **dict.fromkeys(("base64", "base32", "fold", "uniq"), "-w"),
    "sort": "-k -t -o",
    "cut": "-d -f -c -b --delimiter --fields",
}
# The same, where the first operand is a pattern or a program, unless an option gives it.
_SCRIPTED = {
    **dict.fromkeys(GREPS, _GREP_VALUED),
    **dict.fromkeys(("sed", "gsed"), "-e --expression -f --file"),
    **dict.fromkeys(("awk", "gawk", "mawk"), "-F -v -f"),
    **dict.fromkeys(("jq", "yq"), "-f --from-file"),
    "perl": "-e -E",
}
_SCRIPT_OPTIONS = ("-e", "-E", "--regexp", "--expression", "-f", "--file", "--from-file")
PRINTERS = frozenset(_PRINTERS) | frozenset(_SCRIPTED)
_PATCH_HEADERS = {
    **dict.fromkeys(("*** Add File", "*** Update File", "*** Move to"), Use.WRITE),
    "*** Delete File": Use.REMOVE,
}

_Found = Iterator[tuple[Use, Word, bool]]


def accesses_of(command: Command) -> Iterator[Access]:
    known = command.written if command.written and UNKNOWN not in command.written else None
    for redirect in command.redirects:
        use, name = Use.WRITE if redirect.writes else Use.READ, redirect.target
        content = known if redirect is command.stdout and command.program != "tee" else None
        yield Access(use, command.path(name), False, content, command, name)
    if read := _READERS.get(command.program):
        content = known if command.program == "tee" and not command.stdout else None
        for use, name, recursive in read(command):
            if name not in ("", "-"):
                yield Access(use, command.path(name), recursive, content, command, name)


def printer_arguments(command: Command) -> Arguments:
    """The arguments of one of the PRINTERS, with only files left as operands."""
    program = command.program
    arguments = parse_arguments(command.args, _PRINTERS.get(program) or _SCRIPTED.get(program, ""))
    has_script_option = any(value for name, value in arguments.options if name in _SCRIPT_OPTIONS)
    if program in _SCRIPTED and not has_script_option:
        # BSD sed's `-i ''` leaves an empty operand before the script.
        arguments.operands = [operand for operand in arguments.operands if operand][1:]
    return arguments


def edits_in_place(command: Command) -> bool:
    if command.program in ("awk", "gawk"):
        return "inplace" in command.args
    is_editor = command.program in ("sed", "gsed", "perl", "yq")
    return is_editor and printer_arguments(command).has("-i", "--in-place", "--inplace")


def _was_found(name: Word) -> bool:
    return any(command.program in FINDERS for command in name.upstream())


def _printer(command: Command) -> _Found:
    use = Use.WRITE if edits_in_place(command) else Use.READ
    return ((use, name, False) for name in printer_arguments(command).operands)


def _rm(command: Command) -> _Found:
    arguments = parse_arguments(command.args)
    recursive = (
        arguments.has("-r", "-R")
        or arguments.has_prefix_of("--recursive", shortest=3)
        or command.program == "rimraf"
    )
    for name in () if arguments.asks_for_help else arguments.operands:
        # Removing one by one all that a search finds comes to the same.
        yield Use.REMOVE, name, recursive or _was_found(name)


def _find(command: Command) -> _Found:
    search = read_search(command)
    return ((Use.REMOVE, name, True) for name in search.results if search.deletes)


def _copy(command: Command) -> _Found:
    valued = "-t --target-directory -S --suffix"
    valued += {"install": " -m -o -g", "rsync": " -e --exclude --include"}.get(command.program, "")
    arguments = parse_arguments(command.args, valued)
    sources = arguments.operands
    directory = None if command.program == "rsync" else arguments.value("-t", "--target-directory")
    if not directory and len(sources) < 2:
        return
    target = directory or sources.pop()
    is_directory = directory or target.endswith(("/", ".")) or os.path.isdir(command.path(target))
    is_directory = is_directory and not arguments.has("-T", "--no-target-directory")
    for source in sources:
        if command.program != "ln":
            yield Use.MOVE if command.program == "mv" else Use.READ, source, True
        is_content = command.program == "rsync" and source.endswith("/")
        inside = os.path.join(target, "" if is_content else os.path.basename(source.rstrip("/")))
        yield Use.WRITE, target.but(inside) if is_directory else target, False


def _rsync(command: Command) -> _Found:
    yield from _copy(command)
    target = command.args[-1] if command.args else Word()
    mirrors = any(word.startswith("--delete") for word in command.args)
    if mirrors and ":" not in target and not parse_arguments(command.args).has("-n", "--dry-run"):
        yield Use.REMOVE, target.but(os.path.join(target, UNKNOWN)), True


def _chmod(command: Command) -> _Found:
    arguments = parse_arguments(command.args)
    has_mode = arguments.has("-r", "-w", "-x")  # such a mode looks like an option
    return ((Use.CHMOD, name, False) for name in arguments.operands[0 if has_mode else 1 :])


def _writes_operands(valued: str = "") -> Callable[[Command], _Found]:
    def read(command: Command) -> _Found:
        return ((Use.WRITE, name, False) for name in parse_arguments(command.args, valued).operands)

    return read


def _writes_option(*names: str) -> Callable[[Command], _Found]:
    def read(command: Command) -> _Found:
        values = parse_arguments(command.args, " ".join(names)).values(*names)
        return ((Use.WRITE, name, False) for name in values)

    return read


def _dd(command: Command) -> _Found:
    for word in command.args:
        if word.startswith(("if=", "of=")):
            yield Use.READ if word[0] == "i" else Use.WRITE, word.but(word[3:]), False


def _apply_patch(command: Command) -> _Found:
    """Codex puts it on the agent's PATH. The patch is its argument or its input."""
    for patch in command.inputs:
        for line in patch.split("\n"):
            header, _, name = line.strip().partition(": ")
            if use := _PATCH_HEADERS.get(header):
                yield use, patch.but(name), False


def _archive(command: Command) -> _Found:
    for name in parse_arguments(command.args, "-C --exclude -x").operands:
        yield Use.READ, name, True


def _git(command: Command) -> _Found:
    git = read_git(command)
    if git and git.subcommand in ("rm", "mv") and not git.arguments.has("--cached", "-n"):
        for name in git.arguments.operands:
            yield Use.MOVE, name.but(os.path.join(git.directory, name)), True


_READERS: dict[str, Callable[[Command], _Found]] = {
    **dict.fromkeys(PRINTERS, _printer),
    **dict.fromkeys(FINDERS, _find),
    **dict.fromkeys(set_of("rm grm unlink rimraf"), _rm),
    **dict.fromkeys(set_of("cp mv ln install"), _copy),
    **dict.fromkeys(set_of("tee sponge rmdir trash ed ex vi vim nano patch"), _writes_operands()),
    **dict.fromkeys(set_of("chmod chown chgrp chattr chflags"), _chmod),
    **dict.fromkeys(set_of("tar zip gzip"), _archive),
    **dict.fromkeys(("apply_patch", "applypatch"), _apply_patch),
    "touch": _writes_operands("-d -r -t"),
    "mkdir": _writes_operands("-m --mode"),
    "truncate": _writes_operands("-s --size -r"),
    "shred": _writes_operands("-n -s"),
    "curl": _writes_option("-o", "--output"),
    "wget": _writes_option("-O", "--output-document"),
    "rsync": _rsync,
    "dd": _dd,
    "git": _git,
}
