"""A position in shell text."""

import re
from typing import NoReturn

from seawall.shell.limits import Allowance

_BLANKS = re.compile(r"(?>[ \t]+|\\\n|#[^\n]*)*+")
_BEFORE_BLANKS = (" ", "\t", "\\", "#")
# After a single quote or a hash, a backslash at the end of a line may be only text.
_JOINABLE = re.compile(r"(?>[^'#\\\n]++|\\.)*+", re.DOTALL)
_SPLIT = re.compile(r"(?<=[^ \t\n])(?:\\\n)+")
_CHARACTERS_IN_A_WORD = 100_000  # joining copies the text, so a long one is charged for that


class ShellSyntaxError(Exception):
    pass


class Scanner:
    def __init__(self, text: str, words: Allowance, nesting: Allowance) -> None:
        self.text = text
        self.position = 0
        self.words = words
        self.nesting = nesting
        self._joined_to = 0 if "\\\n" in text else len(text)

    def peek(self) -> str:
        """The next character; empty at the end."""
        return self.text[self.position : self.position + 1]

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position)

    def accept(self, prefix: str) -> bool:
        if found := self.text.startswith(prefix, self.position):
            self.position += len(prefix)
        return found

    def expect(self, prefix: str) -> None:
        if not self.accept(prefix):
            self.fail(f"expected {prefix}")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def take(self, pattern: re.Pattern[str]) -> str:
        found = self.match(pattern)
        return found[0] if found else ""

    def skip_blanks(self) -> None:
        """Skip spaces, line continuations and a comment, but not the end of the line."""
        if self.text.startswith(_BEFORE_BLANKS, self.position):
            self.match(_BLANKS)
        if self.position >= self._joined_to:
            self.join_lines()

    def join_lines(self) -> None:
        """Take out the line continuations ahead that split a token, as the shell does first."""
        start = self.position
        if start < self._joined_to:
            return
        ahead = self.take(_JOINABLE)
        if (joined := _SPLIT.sub("", ahead)) != ahead:
            self.words.spend(len(self.text) // _CHARACTERS_IN_A_WORD)
            self.text = self.text[:start] + joined + self.text[self.position :]
        self.position, self._joined_to = start, start + len(joined)

    def fail(self, problem: str) -> NoReturn:
        raise ShellSyntaxError(problem)
