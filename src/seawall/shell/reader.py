"""Walks a script as a shell would, noting each command in place of running it.

Every branch is taken. Branches that leave the shell in different states are followed apart, so
`cd` or an assignment inside an `if` is judged both ways. A command before `&&` or `;` is taken
to succeed.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from seawall.shell.builtins import scope_after
from seawall.shell.commands import (
    UNKNOWN,
    Command,
    Place,
    Reading,
    Redirect,
    Word,
    absolute,
    normalised,
    program_name,
)
from seawall.shell.expansion import Expander
from seawall.shell.git import COMMON_SUBCOMMANDS, GitCall, read_git
from seawall.shell.limits import (
    MAX_COMMANDS,
    MAX_NESTING,
    Allowance,
    LimitError,
    nesting_allowance,
    word_allowance,
)
from seawall.shell.output import predict_output
from seawall.shell.scope import Scope
from seawall.shell.syntax import tree
from seawall.shell.syntax.parser import parse
from seawall.shell.wrappers import Launch, launches

_MAX_SCOPES = 8
_MAX_SCOPES_BETWEEN_TURNS = 2
# After these, the state of a branch reaches nothing that follows it.
_LEAVING = ("exit", "return", "continue", "break", "die", "fail")
_TERMINAL = ("/dev/stdout", "/dev/stderr", "/dev/tty")


def read_script(
    text: str,
    cwd: str,
    env: Mapping[str, str],
    git_alias: Callable[[GitCall], str] = lambda _: "",
) -> Reading:
    """The commands that `text` would run. `git_alias` looks up a subcommand in Git's config."""
    reader = _Reader(git_alias)
    shown: list[Word] = []
    try:
        reader.script(Word(text), Scope(cwd=cwd, inherited=env), _Streams(None, shown))
    except LimitError as limit:
        reader.reading.limit = str(limit)
    except RecursionError:  # several kinds of nesting, each within its own limit
        reader.reading.limit = f"{MAX_NESTING} levels of nesting"
    reader.close()
    reader.reading.output = Word.made_of("", shown)
    return reader.reading


class _Streams(Struct, frozen=True):
    stdin: Word | None
    stdout: list[Word]


class _Reader:
    def __init__(self, git_alias: Callable[[GitCall], str]) -> None:
        self.reading = Reading()
        self._git_alias = git_alias
        self._expand = Expander(self._substitute)
        self._functions: dict[str, tree.Node] = {}
        self._written: dict[str, Word] = {}  # so that `cat > a.sh; sh a.sh` is followed
        self._parsed_words = word_allowance()
        self._steps = Allowance(MAX_COMMANDS, "commands")
        self._nesting = nesting_allowance()

    def close(self) -> None:
        """The expander refers back to us, which would leave all this to the cycle collector."""
        del self._expand

    def script(self, text: Word, scope: Scope, streams: _Streams) -> list[Scope]:
        script = parse(text, self._parsed_words)
        self.reading.limit = self.reading.limit or script.limit
        self.reading.error = self.reading.error or script.error
        self.reading.unread += script.unread
        outer, self._expand.enclosing = self._expand.enclosing, text
        scopes = self._run(script.body, [scope], streams)
        self._expand.enclosing = outer
        return scopes

    def _run(self, node: tree.Node, scopes: list[Scope], streams: _Streams) -> list[Scope]:
        """The states that the shell may be in after the node."""
        if len(scopes) == 1:
            return _distinct(self._step(node, scopes[0], streams))
        return _distinct(after for scope in scopes for after in self._step(node, scope, streams))

    def _step(self, node: tree.Node, scope: Scope, streams: _Streams) -> list[Scope]:
        match node:
            case tree.Simple():
                return self._simple(node, scope, streams)
            case tree.Block(statements):
                scopes = [scope]
                for statement in statements:
                    scopes = self._run(statement, scopes, streams)
                return scopes
            case tree.Chain():
                return self._chain(node, scope, streams)
            case tree.Choice():
                return self._choice(node, scope, streams)
            case tree.For() | tree.While():
                return self._loop(node, scope, streams)
            case tree.Redirected(body, redirections):
                return self._redirected(body, redirections, scope, streams)
            case tree.Pipeline(stages):
                self._pipeline(stages, scope, streams)
            case tree.Subshell(body):
                self._step(body, scope, streams)
            case tree.Function(name, body):
                self._functions[name] = body
            case tree.Test(words):
                self._expand.fields(words, scope)
        return [scope]

    def _pipeline(self, stages: list[tree.Node], scope: Scope, streams: _Streams) -> None:
        stdin = streams.stdin
        for stage in stages[:-1]:
            stdin = self._output_of(stage, scope, stdin)
        self._step(stages[-1], scope, _Streams(stdin, streams.stdout))

    def _output_of(self, node: tree.Node, scope: Scope, stdin: Word | None = None) -> Word:
        output: list[Word] = []
        self._step(node, scope, _Streams(stdin, output))
        self._expand.characters.spend(sum(map(len, output)))
        return Word.joined(output)

    def _chain(self, chain: tree.Chain, scope: Scope, streams: _Streams) -> list[Scope]:
        before, previous = [scope], chain.first
        scopes = self._step(previous, scope, streams)
        for operator, node in chain.rest:
            if operator == "&&":
                start, after = scopes, self._run(node, scopes, streams)
            else:
                start = before if _last_program(previous) == "cd" else scopes  # it has failed
                fallback: list[Word] = []  # `$(a || b)` is a's text, not both
                after = _distinct(
                    scopes + self._run(node, start, _Streams(streams.stdin, fallback))
                )
                streams.stdout.append(Word.made_of("", fallback))
            before, previous = start, node
            scopes = scopes if _last_program(node) in _LEAVING else after
        return scopes

    def _choice(self, choice: tree.Choice, scope: Scope, streams: _Streams) -> list[Scope]:
        undecided, ends = [scope], []
        for condition, body in choice.branches:
            undecided = self._run(condition, undecided, streams)
            after = self._run(body, undecided, streams)
            ends += [] if _last_program(body) in _LEAVING else after
        return ends if choice.exhaustive and ends else ends + undecided

    def _loop(self, loop: tree.For | tree.While, scope: Scope, streams: _Streams) -> list[Scope]:
        scopes = [scope]
        if isinstance(loop, tree.For):
            for item in dict.fromkeys(self._expand.fields(loop.words, scope)) or [Word(UNKNOWN)]:
                starts = [each.setting(loop.name, item) for each in self._next_turn(scopes)]
                scopes = self._run(loop.body, starts, streams)
            return scopes
        stdin = streams.stdin
        lines = [stdin.but(line) for line in dict.fromkeys(stdin.splitlines())] if stdin else []
        for line in lines or (None,):  # as in `while read`
            turn = _Streams(line, streams.stdout)
            starts = self._run(loop.condition, self._next_turn(scopes), turn)
            scopes = self._run(loop.body, starts, turn)
        return scopes

    def _next_turn(self, scopes: list[Scope]) -> list[Scope]:
        self._steps.spend()
        return _distinct(scopes, _MAX_SCOPES_BETWEEN_TURNS)

    def _substitute(self, substitution: tree.Substitution, scope: Scope) -> Word:
        output = self._output_of(substitution.body, scope)
        if not substitution.direction:
            return output.but(output.rstrip("\n"))
        path = f"/dev/fd/{100 + len(self._written)}"
        self._written[path] = output
        return output.but(path)

    def _redirected(
        self, body: tree.Node, redirections: list[tree.Redirection], scope: Scope, streams: _Streams
    ) -> list[Scope]:
        holder, inner = self._open("", redirections, scope, streams)
        if holder.redirects:
            self._note(holder)
        scopes = self._step(body, scope, inner)
        self._close(holder, inner, streams)
        return scopes

    def _simple(self, node: tree.Simple, scope: Scope, streams: _Streams) -> list[Scope]:
        self._steps.spend()
        words = self._expand.fields(node.words, scope)
        assigned, names = scope, []
        for assignment in node.assignments:
            assigned = self._assign(assignment, assigned)
            names.append(assignment.name)
        command, inner = self._open(node.source, node.redirections, scope, streams)
        if not words or words[0] in tree.DECLARERS:
            scope = assigned.exporting(*names) if words[:1] == ["export"] else assigned
        elif names:
            command.env = assigned.exporting(*names).environment
        if words:
            scopes = self._invoke(_with_words(command, words), scope, inner)
        else:
            scopes = [scope]
            if command.redirects:
                self._note(command)
                inner.stdout.append(command.stdin or Word())  # as in `$(< file)`
        self._close(command, inner, streams)
        return scopes

    def _assign(self, assignment: tree.Assignment, scope: Scope) -> Scope:
        before = (scope.lookup(assignment.name) or ()) if assignment.appends else ()
        if assignment.is_array:
            values = [*before, *self._expand.fields(assignment.values, scope)]
        else:
            values = [Word.joined([*before[:1], self._expand.single(assignment.values[0], scope)])]
        return scope.setting(assignment.name, *values)

    def _open(
        self, source: str, redirections: list[tree.Redirection], scope: Scope, streams: _Streams
    ) -> tuple[Command, _Streams]:
        """A command, still without words, and the streams that its redirections give it."""
        command = _blank_command(source, scope)
        stdin, stdout = streams.stdin, streams.stdout
        for redirection in redirections:
            operator, descriptor = redirection.operator, redirection.descriptor
            target = self._expand.single(redirection.target, scope)
            if operator.startswith("<<"):
                stdin = target
            elif target not in _TERMINAL and not (operator[-1] == "&" and len(target) < 3):
                command.redirects += (Redirect(operator, target),)
                if operator == "<":
                    stdin = self._contents(target, scope)
                elif descriptor in ("", "1"):
                    stdout = []
                    command.stdout = command.redirects[-1]
        command.stdin = stdin
        return command, _Streams(stdin, stdout)

    def _close(self, command: Command, inner: _Streams, outer: _Streams) -> None:
        if command.stdout and inner.stdout is not outer.stdout:
            appends = command.stdout.operator.endswith(">>")
            self._write(command, command.stdout.target, Word.joined(inner.stdout), appends=appends)

    def _write(self, command: Command, name: str, text: Word, *, appends: bool) -> None:
        path = normalised(command.path(name))
        if appends:
            text = Word.joined([self._written.get(path, UNKNOWN + "\n"), text])
        self._expand.characters.spend(len(text) // 16)  # mostly a copy, which is cheap
        command.written = text
        if path != UNKNOWN and not path.startswith("/dev/"):
            self._written[path] = text

    def _contents(self, name: Word, scope: Scope) -> Word:
        """What is read from a file. `< file` counts as `cat file |`."""
        cat = _with_words(_blank_command(f"< {name}", scope), [Word("cat"), Word("--"), name])
        self._trace_files(cat)
        return predict_output(cat, scope)

    def _trace_files(self, command: Command) -> None:
        if self._written:
            names = (name for word in command.words for name in (word, word.partition("=")[2]))
            found = ((name, self._written.get(normalised(command.path(name)))) for name in names)
            command.files = {name: text for name, text in found if text is not None}

    def _note(self, command: Command) -> None:
        self._trace_files(command)
        self.reading.commands.append(command)

    def _invoke(self, command: Command, scope: Scope, streams: _Streams) -> list[Scope]:
        self._note(command)
        if command.words[0] in self._functions:
            return self._call(command, scope, streams)
        scopes = [scope_after(command, scope)]
        is_wrapper = False
        for launch in itertools.chain(launches(command), self._indirect_launches(command)):
            is_wrapper |= bool(launch.words or launch.script or launch.file)
            with self._nesting:
                after = self._launch(launch, command, scope, streams)
            scopes = after if launch.same_shell else scopes
        if not is_wrapper:
            streams.stdout.append(predict_output(command, scope))
        if command.program == "tee" and command.stdin is not None:
            for name in (word for word in command.args if not word.startswith("-")):
                self._write(command, name, command.stdin, appends="-a" in command.args)
        return scopes

    def _call(self, command: Command, scope: Scope, streams: _Streams) -> list[Scope]:
        name, command.is_followed = command.words[0], True
        body = self._functions.pop(name)  # so that recursion is followed once
        with self._nesting:
            scopes = self._step(body, replace(scope, arguments=command.words), streams)
        self._functions.setdefault(name, body)
        return [replace(after, arguments=scope.arguments) for after in scopes]

    def _indirect_launches(self, command: Command) -> Iterable[Launch]:
        """A script that was written a moment ago, or a Git alias."""
        first = command.words[0]
        if "/" in first and (text := command.files.get(first)):
            interpreter = text.partition("\n")[0]
            if not interpreter.startswith("#!") or "sh" in interpreter:
                yield Launch(script=text, arguments=command.words)
        git = read_git(command)
        if git and git.subcommand not in COMMON_SUBCOMMANDS:
            alias = git.settings.get(f"alias.{git.subcommand}") or (
                self._git_alias(git) if command.place is Place.HERE else ""
            )
            if alias:
                text = Word(f'{alias[1:] if alias[0] == "!" else "git " + alias} "$@"')
                yield Launch(script=text, arguments=[first, *git.words], directory=git.directory)

    def _launch(
        self, launch: Launch, parent: Command, scope: Scope, streams: _Streams
    ) -> list[Scope]:
        self._steps.spend()
        if launch.place:
            scope = scope.elsewhere(launch.place)
        if launch.directory:
            scope = scope.entering(absolute(launch.directory, scope.cwd))
        for name, value in ({} if launch.same_shell else parent.env | launch.env).items():
            scope = scope.setting(name, value).exporting(name)
        if not launch.keeps_stdin:
            streams = _Streams(None, streams.stdout)
        script = launch.script if launch.file is None else parent.files.get(launch.file)
        parent.is_followed |= bool(script or launch.words)
        if script:
            arguments = scope.arguments if launch.same_shell else tuple(launch.arguments) or None
            return self.script(script, replace(scope, arguments=arguments), streams)
        if not launch.words:
            return [scope]
        self._expand.words.spend(len(launch.words))
        command = _with_words(_blank_command(parent.source, scope), launch.words)
        command.stdin = streams.stdin
        return self._invoke(command, scope, streams)


def _blank_command(source: str, scope: Scope) -> Command:
    return Command(source=source, cwd=scope.cwd, env=scope.environment, place=scope.place)


def _with_words(command: Command, words: Sequence[Word]) -> Command:
    command.words, command.program = tuple(words), program_name(words[0])
    return command


def _last_program(node: tree.Node) -> str:
    """The program with which a node ends, where it is written out."""
    while isinstance(node, tree.Block) and node.statements:
        node = node.statements[-1]
    first = node.words[0][0] if isinstance(node, tree.Simple) and node.words else None
    return first.text if isinstance(first, tree.Text) else ""


def _distinct(scopes: Iterable[Scope], limit: int = _MAX_SCOPES) -> list[Scope]:
    kept: list[Scope] = []
    for scope in scopes:
        if scope not in kept:
            kept.append(scope)
    # Too many to follow: keep the extremes, in which the fewest and the most branches ran.
    return kept if len(kept) <= limit else kept[: limit // 2] + kept[-limit // 2 :]
