"""Words: quotes, parameters and substitutions."""

import re
from abc import ABC, abstractmethod

from seawall.shell.limits import MAX_NESTING
from seawall.shell.syntax.scanner import Scanner, ShellSyntaxError
from seawall.shell.syntax.tree import Computed, Node, Parameter, Part, Parts, Substitution, Text

_PLAIN = re.compile(r"[^ \t\n|&;()<>\\'\"$`]+")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_IN_BRACKETS = re.compile(r"[^(){}\[\]\\'\"$`]+")
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
# Before the name stand Bash's length and indirection, or zsh's flags.
_BRACED = re.compile(r"(\([^)]*\)|[#!=~^+](?=[\w@*]))?(\w+|[@*#?$!-])?", re.ASCII)
_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|//?")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_ANSI_QUOTED = re.compile(r"'((?>[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"`((?>[^`\\]++|\\.)*+)`", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}

_ESCAPE = r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)"
_NAMED_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


def unescape(text: str) -> str:
    """Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "xu" and len(code) > 1:
            return chr(int(code[1:], 16))
        return chr(int(code, 8)) if code[0] in "01234567" else _NAMED_ESCAPES.get(code, found[0])

    return re.sub(_ESCAPE, character, text) if "\\" in text else text


class WordParser(Scanner, ABC):
    """The half of the parser that reads words. Commands inside them go to the other half."""

    @abstractmethod
    def parenthesised(self) -> Node:
        """The commands up to a closing parenthesis, which is consumed."""

    @abstractmethod
    def backticked(self, text: str) -> Node: ...

    def word(self) -> Parts:
        """The word at this position; empty if there is none."""
        parts: list[Part] = []
        while True:
            if plain := self.take(_PLAIN):
                parts.append(Text(plain))
            character = self.peek()
            if character and character in "\\'\"$`":
                parts += self._special(quoted=False)
            elif self.accept("<(") or self.accept(">("):
                parts.append(Substitution(self.parenthesised(), direction=character))
            elif character == "(" and parts == [Text("=")]:  # zsh: like <(...)
                self.position += 1
                parts = [Substitution(self.parenthesised(), direction="<")]
            elif character == "(" and parts and not self._at_empty_parentheses():
                self._pattern_group(parts)
            else:
                self.words.spend(bool(parts))
                return tuple(parts)

    def heredoc_body(self) -> Parts:
        return self._interpolated(_IN_HEREDOC, closer="")

    def arithmetic(self) -> Computed | None:
        """`((...))`, unless these are two subshells, one inside the other."""
        start = self.position
        if not self.accept("(("):
            return None
        try:
            parts = self.bracketed("(")
            if self.accept(")"):
                return Computed(parts)
        except ShellSyntaxError:
            pass
        self.position = start
        return None

    def bracketed(self, opener: str, *, quoted: bool = False) -> Parts:
        """All up to the bracket that closes `opener`, which was consumed."""
        parts: list[Part] = []
        depth = 0
        with self.nesting:
            while True:
                self.words.spend()
                if plain := self.take(_IN_BRACKETS):
                    parts.append(Text(plain, quoted))
                character = self.peek()
                if not character:
                    self.fail(f"expected {_CLOSERS[opener]}")
                if character in '\\"$`' or (character == "'" and not quoted):
                    parts += self._special(quoted=quoted)
                    continue
                self.position += 1
                depth += (character == opener != "{") - (character == _CLOSERS[opener])
                if depth < 0:
                    return tuple(parts)
                if depth > MAX_NESTING:
                    self.nesting.spend(depth)
                parts.append(Text(character, quoted))

    def _at_empty_parentheses(self) -> bool:
        return self.text[self.position + 1 : self.position + 20].lstrip(" \t").startswith(")")

    def _pattern_group(self, parts: list[Part]) -> None:
        """Bash's `!(a|b)` and its kin, or a zsh qualifier such as `*.log(N)`."""
        self.position += 1
        inside = self.bracketed("(")
        before = parts[-1]
        if not isinstance(before, Text) or before.quoted:
            parts.append(Computed(inside))
        elif before.text.endswith("!"):
            parts[-1] = Text(before.text[:-1] + "*")
        elif before.text.endswith(("@", "+", "?")):
            parts[-1:] = Text(before.text[:-1]), Computed(inside)
        elif not all(isinstance(part, Text) for part in inside):
            parts.append(Computed(inside))

    def _special(self, *, quoted: bool) -> Parts:
        """What starts with a backslash, a quote, a dollar or a backtick."""
        self.words.spend()
        if self.accept("\\"):
            character = self.peek()
            self.position += len(character)
            if character == "\n":
                return ()
            keeps_backslash = not character or (quoted and character not in '\\"$`')
            return (Text("\\" + character if keeps_backslash else character, quoted=True),)
        if self.accept('"'):
            return self._interpolated(_IN_QUOTES, closer='"') or (Text("", quoted=True),)
        if self.at("$"):
            self.join_lines()
            self.position += 1
            return self._dollar(quoted)
        if self.at("'"):
            return (Text(self._delimited(_SINGLE_QUOTED), quoted=True),)
        escapable = r'\\([\\`$"])' if quoted else r"\\([\\`$])"
        text = re.sub(escapable, r"\1", self._delimited(_BACKTICKED))
        return (Substitution(self.backticked(text), quoted),)

    def _delimited(self, pattern: re.Pattern[str]) -> str:
        found = self.match(pattern)
        return found[1] if found else self.fail(f"a {self.peek()} is not closed")

    def _interpolated(self, plain: re.Pattern[str], closer: str) -> Parts:
        parts: list[Part] = []
        while True:
            if text := self.take(plain):
                parts.append(Text(text, quoted=True))
            if self.peek() == closer:
                self.position += len(closer)
                return tuple(parts)
            if not self.peek():
                self.fail(f"a {closer} is not closed")
            parts += self._special(quoted=True)

    def _dollar(self, quoted: bool) -> Parts:
        if name := self.take(_NAME):
            return (Parameter(name, quoted),)
        if arithmetic := self.arithmetic():
            return (arithmetic,)
        if self.accept("("):
            return (Substitution(self.parenthesised(), quoted),)
        if self.accept("{"):
            return (self._braced(quoted),)
        if not quoted and self.at("'"):
            return (Text(unescape(self._delimited(_ANSI_QUOTED)), quoted=True),)
        return () if not quoted and self.at('"') else (Text("$", quoted),)

    def _braced(self, quoted: bool) -> Part:
        head = self.match(_BRACED)
        prefix, name = head.groups() if head else (None, None)
        index = self.bracketed("[") if self.accept("[") else ()
        operator = self.take(_OPERATOR)
        # In a pattern, unlike a default value, single quotes count even inside double ones.
        operand = self.bracketed("{", quoted=quoted and operator[-1:] in tuple("-=?+"))
        if prefix or not name or (operand and not operator):
            return Computed((Parameter(name or "", quoted, index), *operand))
        return Parameter(name, quoted, index, operator, operand)
