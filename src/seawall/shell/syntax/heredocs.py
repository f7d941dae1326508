"""Finding where a heredoc ends, without a step for each of its lines."""

import re

from msgspec import Struct

from seawall.shell.syntax.tree import Redirection


class OpenHeredoc(Struct):
    """A heredoc whose body starts after the next newline."""

    redirection: Redirection
    delimiter: str
    is_literal: bool

    def read(self, text: str, start: int, *, in_parentheses: bool) -> tuple[str, int]:
        """The body, and the position after it. As in Bash, the end of the text closes it."""
        strips_tabs = self.redirection.operator == "<<-"
        stop = after = len(text)
        line = start
        while line < len(text) and (found := text.find(self.delimiter, line)) >= 0:
            line = max(text.rfind("\n", line, found) + 1, line)
            end = found + len(self.delimiter)
            follower = text[end : end + 1]
            opens_line = found == line or (strips_tabs and not text[line:found].strip("\t"))
            if opens_line and (follower in ("", "\n") or (in_parentheses and follower == ")")):
                stop, after = line, end + (follower == "\n")
                break
            line = text.find("\n", end) + 1 or len(text)
        body = text[start:stop]
        if not self.is_literal and "\\\n" in body and (split := self._split_end(body, strips_tabs)):
            body, after = body[: split.start()], start + split.end()
        if strips_tabs:
            body = "\n".join(row.lstrip("\t") for row in body.split("\n"))
        return body, after

    def _split_end(self, body: str, strips_tabs: bool) -> re.Match[str] | None:
        """The delimiter, with line continuations in it."""
        letters = "".join(rf"{re.escape(letter)}(?>\\\n)*+" for letter in self.delimiter[:1000])
        return re.search(rf"(?m)^\t{'*+' if strips_tabs else '{0}'}{letters}$", body)
