"""Cmdlets, as the shell commands that would do the same to files."""

from collections.abc import Callable

from msgspec import Struct

from seawall.core.text import set_of
from seawall.shell.syntax import tree
from seawall.shell.syntax.tree import Node, Parts, Text

Argument = list[Parts]  # several, where commas join them

_VALUED = (
    "path literalpath filter include exclude destination newname name itemtype value erroraction "
    "depth encoding filepath argumentlist workingdirectory childpath totalcount tail pathtype"
)
_SWITCHES = "recurse force whatif confirm file directory append wait"
_SHORT = {"ea": "erroraction", "lp": "literalpath", "wi": "whatif", "type": "itemtype"}
_SHORT |= {"args": "argumentlist", "f": "force", "rf": "recurse", "fr": "recurse"}


class Cmdlet(Struct):
    source: str
    named: dict[str, Argument] = {}  # by full name; a switch has no value
    positional: list[Argument] = []

    def value(self, position: int | None, *names: str) -> Argument:
        """A parameter, whether it is given by name or by position."""
        for name in names:
            if name in self.named:
                return self.named[name]
        if position is None:
            return []
        position -= position > 0 and bool(self.named.keys() & {"path", "literalpath", "filepath"})
        return self.positional[position] if position < len(self.positional) else []

    @property
    def paths(self) -> list[Parts]:
        return [_as_path(word) for word in self.value(0, "path", "literalpath", "filepath")]

    def runs(self, words: str, *more: Parts) -> tree.Simple:
        return command(self.source, words, *more)


def command(source: str, words: str, *more: Parts) -> tree.Simple:
    literal: list[Parts] = [(Text(word, quoted=True),) for word in words.split()]
    return tree.Simple(source, [], [*literal, *more], [])


def printing(source: str, values: list[Parts]) -> tree.Simple:
    return command(source, r"printf %s\n", *values)


def literal_of(word: Parts) -> str:
    """Its text, if nothing in it is expanded."""
    texts = [part.text for part in word if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word) else ""


def translated(source: str, name: Parts, arguments: list[Argument]) -> Node:
    """A cmdlet that we know, or else an external program."""
    program = literal_of(name)
    if translate := _CMDLETS.get(program.lower()):
        cmdlet = _bound(source, arguments)
        node = cmdlet.runs("true") if "whatif" in cmdlet.named else translate(cmdlet)
        stops = [literal_of(word).lower() for word in cmdlet.value(None, "erroraction")] == ["stop"]
        return tree.Chain(node, [("||", cmdlet.runs("exit"))]) if stops else node
    if program:
        name = (Text(program.replace("\\", "/").removesuffix(".exe"), quoted=True),)
    return command(source, "", name, *(word for argument in arguments for word in argument))


def _bound(source: str, arguments: list[Argument]) -> Cmdlet:
    cmdlet, rest = Cmdlet(source), iter(arguments)
    for argument in rest:
        first, *others = argument[0]
        if not (isinstance(first, Text) and first.text.startswith("-")):
            cmdlet.positional.append(argument)
            continue
        written, colon, attached = first.text.lstrip("-").partition(":")
        name = _parameter(written.lower())
        value = [(Text(attached, quoted=True), *others), *argument[1:]]
        if name in _VALUED.split():
            cmdlet.named[name] = value if attached or others else next(rest, [])
        elif not (colon and literal_of(value[0]) == "false"):
            cmdlet.named[name] = []
    return cmdlet


def _parameter(written: str) -> str:
    """Any start of a name will do. `-rf` is for where `rm` is the system's own."""
    names = (*_SWITCHES.split(), *_VALUED.split())
    started = (name for name in names if written and name.startswith(written[:7]))
    return _SHORT.get(written) or (written if written in names else next(started, written))


def _as_path(word: Parts) -> Parts:
    """Cmdlets take either slash, and a `~` in quotes too."""
    return tuple(
        Text(part.text.replace("\\", "/"), not part.text.startswith("~"))
        if isinstance(part, Text)
        else part
        for part in word
        if part != Text("", quoted=True)
    ) or (Text("", quoted=True),)


def _inside(paths: list[Parts], patterns: list[Parts]) -> list[Parts]:
    return [(*path, Text("/"), *pattern) for path in paths for pattern in patterns]


def _remove(cmdlet: Cmdlet) -> Node:
    rm = "rm -rf --" if "recurse" in cmdlet.named or "recursive" in cmdlet.named else "rm -f --"
    paths = [*cmdlet.paths, *(_as_path(word) for more in cmdlet.positional[1:] for word in more)]
    if not paths:
        return cmdlet.runs(rf"xargs -d \n {rm}")
    patterns = cmdlet.value(None, "include", "filter")
    return cmdlet.runs(rm, *(_inside(paths, patterns) if patterns else paths))


def _list(cmdlet: Cmdlet) -> Node:
    paths = cmdlet.paths or [(Text("."),)]
    patterns = cmdlet.value(1, "filter", "include") or [(Text("*"),)]
    if "*" in literal_of(paths[0]):
        return printing(cmdlet.source, paths)
    return printing(cmdlet.source, _inside(paths, patterns))


def _new(cmdlet: Cmdlet) -> Node:
    names = cmdlet.value(None, "name")
    paths = _inside(cmdlet.paths or [(Text("."),)], names) if names else cmdlet.paths
    kinds = [literal_of(word).lower() for word in cmdlet.value(None, "itemtype")]
    return cmdlet.runs("mkdir -p" if kinds and kinds[0].startswith("d") else "touch", *paths)


def _with_target(words: str) -> Callable[[Cmdlet], Node]:
    def translate(cmdlet: Cmdlet) -> Node:
        target = cmdlet.value(1, "destination", "newname")
        return cmdlet.runs(words, *cmdlet.paths, *map(_as_path, target))

    return translate


def _write(words: str) -> Callable[[Cmdlet], Node]:
    def translate(cmdlet: Cmdlet) -> Node:
        tee = cmdlet.runs(f"{words} -a" if "append" in cmdlet.named else words, *cmdlet.paths)
        tee.redirections.append(tree.Redirection(">", "", (Text("/dev/null"),)))
        value = cmdlet.value(1, "value")
        return tree.Pipeline([printing(cmdlet.source, value), tee]) if value else tee

    return translate


def _start(cmdlet: Cmdlet) -> Node:
    """The arguments are joined and split again, as `eval` does."""
    words = cmdlet.runs("eval", *cmdlet.paths, *cmdlet.value(1, "argumentlist"))
    cd = cmdlet.runs("cd", *cmdlet.value(None, "workingdirectory") or [(Text("."),)])
    return tree.Subshell(tree.Chain(cd, [("&&", words)]))


def _join(cmdlet: Cmdlet) -> Node:
    children = [_as_path(word) for word in cmdlet.value(1, "childpath")]
    return printing(cmdlet.source, _inside(cmdlet.paths, children))


def _on_paths(words: str) -> Callable[[Cmdlet], Node]:
    return lambda cmdlet: cmdlet.runs(words, *cmdlet.paths)


def _on_values(words: str) -> Callable[[Cmdlet], Node]:
    return lambda cmdlet: cmdlet.runs(words, *(w for each in cmdlet.positional for w in each))


_CMDLETS: dict[str, Callable[[Cmdlet], Node]] = {
    **dict.fromkeys(set_of("remove-item ri rm rmdir rd del erase"), _remove),
    **dict.fromkeys(set_of("get-childitem gci dir"), _list),
    **dict.fromkeys(set_of("get-item gi resolve-path"), lambda c: printing(c.source, c.paths)),
    **dict.fromkeys(set_of("set-location sl cd chdir"), _on_paths("cd")),
    **dict.fromkeys(set_of("get-content gc"), _on_paths("cat")),
    **dict.fromkeys(set_of("move-item mi move rename-item rni ren"), _with_target("mv")),
    **dict.fromkeys(set_of("copy-item cpi copy"), _with_target("cp -r")),
    **dict.fromkeys(set_of("new-item ni"), _new),
    **dict.fromkeys(set_of("set-content out-file"), _write("tee")),
    **dict.fromkeys(set_of("write-host write-output write-warning"), _on_values("echo")),
    **dict.fromkeys(set_of("invoke-expression iex"), _on_values("pwsh -Command")),
    **dict.fromkeys(set_of("start-process saps"), _start),
    **dict.fromkeys(set_of("where-object where ? select-object"), lambda c: c.runs("grep .")),
    "add-content": _write("tee -a"),
    "md": _on_paths("mkdir -p"),
    "push-location": _on_paths("pushd"),
    "pop-location": _on_paths("popd"),
    "get-location": _on_paths("pwd"),
    "test-path": _on_paths("test -e"),
    "join-path": _join,
    "throw": lambda cmdlet: cmdlet.runs("exit"),
}
