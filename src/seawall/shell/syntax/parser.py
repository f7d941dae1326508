"""Lists, pipelines and compound commands, by recursive descent."""

import re
from collections.abc import Callable
from contextlib import suppress

from seawall.shell.limits import (
    MAX_CHARACTERS,
    Allowance,
    LimitError,
    nesting_allowance,
    word_allowance,
)
from seawall.shell.syntax import tree
from seawall.shell.syntax.scanner import Scanner, ShellSyntaxError
from seawall.shell.syntax.simple import SimpleCommandParser
from seawall.shell.syntax.tree import Node, Parts

_KEYWORD = re.compile(r"(?:[a-z]+|\[\[|\]\]|[{}!])(?![^ \t\n;&|()<>])")
_FUNCTION_HEAD = re.compile(r"([^ \t\n|&;()<>\\'\"$`=]*)[ \t]*\([ \t]*\)")
_SEPARATOR = re.compile(r";(?![;&|])|&[!|]?")
_CASE_END = re.compile(r";;&|;;|;&|;\|")
_TEST_OPERATOR = re.compile(r"[()<>&|]+")
_BEFORE_PIPELINE = ("!", "time")
_CLOSING = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))


def parse(text: str, words: Allowance | None = None) -> tree.Script:
    """Parse as much as there is before the first error or limit."""
    parser = Parser(text, words or word_allowance(), nesting_allowance())
    script = tree.Script(tree.Block([]))
    try:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(MAX_CHARACTERS, "characters")
        parser.whole_text(script.body)
    except ShellSyntaxError as error:
        script.error, script.unread = str(error), parser.text[parser.parsed_to :]
    except LimitError as limit:
        script.limit = str(limit)
    return script


def chain_of(pipeline: Callable[[], Node], text: Scanner, skip_lines: Callable[[], object]) -> Node:
    """Pipelines joined by `&&` and `||`, which PowerShell writes in the same way."""
    chain = tree.Chain(pipeline(), [])
    while text.at(("&&", "||")):
        operator = text.peek() * 2
        text.position += 2
        skip_lines()
        chain.rest.append((operator, pipeline()))
    return chain if chain.rest else chain.first


class Parser(SimpleCommandParser):
    parsed_to = 0
    _open_braces = 0

    def whole_text(self, block: tree.Block) -> None:
        """Add to the block a statement at a time, so that an error leaves those before it."""
        self.skip_lines()
        while self.peek():
            block.statements.append(self._statement())
            self.parsed_to = self.position
            self.skip_lines()

    def parenthesised(self) -> Node:
        # A heredoc opened before the parenthesis does not begin at a newline inside it.
        heredocs, self.open_heredocs = self.open_heredocs, []
        braces, self._open_braces = self._open_braces, 0
        self.open_parentheses += 1
        try:
            body = self._block()
            self.expect(")")
        finally:
            self.open_parentheses -= 1
            self.open_heredocs, self._open_braces = heredocs + self.open_heredocs, braces
        return body

    def backticked(self, text: str) -> Node:
        block = tree.Block([])
        # The shell parses this only when it gets here, and carries on after an error.
        with self.nesting, suppress(ShellSyntaxError):
            Parser(text, self.words, self.nesting).whole_text(block)
        return block

    def interpolated(self, body: str) -> Parts:
        try:
            return Parser(body, self.words, self.nesting).heredoc_body()
        except ShellSyntaxError:  # this fails one command, not the script
            return (tree.Text(body, quoted=True),)

    def at_closing_brace(self) -> bool:
        """zsh needs no semicolon before the brace that ends a group."""
        return self._open_braces > 0 and self._keyword() == "}"

    def _keyword(self) -> str:
        found = _KEYWORD.match(self.text, self.position)
        return found[0] if found else ""

    def _accept_keyword(self, keyword: str) -> bool:
        self.skip_blanks()
        return self._keyword() == keyword and self.accept(keyword)

    def _expect_keyword(self, keyword: str) -> None:
        if not self._accept_keyword(keyword):
            self.fail(f"expected {keyword}")

    def _block(self, until: str = "") -> tree.Block:
        statements = []
        with self.nesting:
            self.skip_lines()
            while self.peek() not in ("", ")", ";"):
                if (keyword := self._keyword()) in _CLOSING or (until and keyword == until):
                    break
                statements.append(self._statement())
                self.skip_lines()
        if until:
            self._expect_keyword(until)
        return tree.Block(statements)

    def _statement(self) -> Node:
        node = chain_of(self._pipeline, self, self.skip_lines)
        return tree.Subshell(node) if self.take(_SEPARATOR).startswith("&") else node

    def _pipeline(self) -> Node:
        self.skip_blanks()
        is_negated = False
        while self.at(_BEFORE_PIPELINE):
            if self._accept_keyword("!"):
                is_negated = not is_negated
            elif not self._accept_time():
                break
            self.words.spend()
            self.skip_blanks()
        stages = [self._command()]
        while self.at("|") and not self.at("||") and (self.accept("|&") or self.accept("|")):
            self.skip_lines()
            stages.append(self._command())
        node = tree.Pipeline(stages) if len(stages) > 1 else stages[0]
        return tree.Not(node) if is_negated else node

    def _accept_time(self) -> bool:
        start = self.position
        if not self._accept_keyword("time"):
            return False
        self.skip_blanks()
        self.accept("-p ")
        if self.peek() in ("", "\n", ";", "-"):  # the program of that name
            self.position = start
        return self.position != start

    def _command(self) -> Node:
        self.skip_blanks()
        keyword = self._keyword()
        if keyword in _CLOSING:
            self.fail(f"unexpected {keyword}")
        if compound := _COMPOUNDS.get(keyword):
            self.position += len(keyword)
            self.words.spend()
            node = compound(self)
        elif head := self.match(_FUNCTION_HEAD):
            node = self._function_body(head[1])
        elif arithmetic := self.arithmetic():
            node = tree.Arithmetic(arithmetic.parts)
        elif self.accept("("):
            node = tree.Subshell(self.parenthesised())
        else:
            return self.simple()
        redirections = []
        self.skip_blanks()
        while redirection := self.redirection():
            redirections.append(redirection)
            self.skip_blanks()
        return tree.Redirected(node, redirections) if redirections else node

    def _inner_command(self) -> Node:
        with self.nesting:
            self.skip_lines()
            return self._command()

    def _group(self) -> Node:
        self._open_braces += 1
        block = self._block(until="}")
        self._open_braces -= 1
        if self._accept_keyword("always"):  # zsh
            block.statements.append(self._inner_command())
        return block

    def _if(self) -> Node:
        choice = tree.Choice([(self._block(until="then"), self._block())])
        while self._accept_keyword("elif"):
            choice.branches.append((self._block(until="then"), self._block()))
        if self._accept_keyword("else"):
            choice.branches.append((tree.Block([]), self._block()))
        self._expect_keyword("fi")
        return choice

    def _while(self) -> Node:
        return tree.While(self._block(until="do"), self._block(until="done"))

    def _until(self) -> Node:
        return tree.While(tree.Not(self._block(until="do")), self._block(until="done"))

    def _for(self) -> Node:
        self.skip_blanks()
        if arithmetic := self.arithmetic():
            return tree.While(tree.Arithmetic(arithmetic.parts), self._loop_body())
        return tree.For(*self._loop_head(), self._loop_body())

    def _foreach(self) -> Node:  # zsh
        name, words = self._loop_head()
        self.skip_blanks()
        self.accept(";")
        return tree.For(name, words, self._block(until="end"))

    def _repeat(self) -> Node:  # zsh
        self.skip_blanks()
        return tree.While(tree.Test([self.word()]), self._loop_body())

    def _loop_head(self) -> tuple[str, list[Parts]]:
        name = self._name()
        self.skip_lines()
        if self._accept_keyword("in"):
            return name, self.word_list()
        if self.accept("("):  # zsh
            return name, self.words_in_parentheses()
        return name, [(tree.Parameter("@", quoted=True),)]

    def _loop_body(self) -> Node:
        self.skip_blanks()
        self.accept(";")
        self.skip_lines()
        return self._block(until="done") if self._accept_keyword("do") else self._inner_command()

    def _name(self) -> str:
        self.skip_blanks()
        start = self.position
        if not self.word():
            self.fail("expected a name")
        return self.text[start : self.position]

    def _case(self) -> Node:
        self.skip_blanks()
        subject = self.word()
        self.skip_lines()
        self._expect_keyword("in")
        branches: list[tuple[list[Parts], Node]] = []
        self.skip_lines()
        while not self._accept_keyword("esac"):
            self.accept("(")
            patterns = self.word_list()
            while self.accept("|"):
                patterns += self.word_list()
            self.expect(")")
            branches.append((patterns, self._block()))
            self.match(_CASE_END)
            self.skip_lines()
        return tree.Case(subject, branches)

    def _test(self) -> Node:
        words = []
        self.skip_lines()
        while not self._accept_keyword("]]"):
            if word := self.word():
                words.append(word)
            elif operator := self.take(_TEST_OPERATOR):
                words.append((tree.Text(operator),))
            else:
                self.fail("expected ]]")
            self.skip_lines()
        return tree.Test(words)

    def _function(self) -> Node:
        self.skip_blanks()
        head = self.match(_FUNCTION_HEAD)
        return self._function_body(head[1] if head else self._name())

    def _function_body(self, name: str) -> Node:
        body = self._inner_command()
        return tree.Function(name, body) if name else body  # zsh runs a nameless one at once

    def _coprocess(self) -> Node:
        return tree.Subshell(self._inner_command())


_COMPOUNDS: dict[str, Callable[[Parser], Node]] = {
    "{": Parser._group,
    "[[": Parser._test,
    "if": Parser._if,
    "while": Parser._while,
    "until": Parser._until,
    "for": Parser._for,
    "select": Parser._for,
    "foreach": Parser._foreach,
    "repeat": Parser._repeat,
    "case": Parser._case,
    "function": Parser._function,
    "coproc": Parser._coprocess,
}
