"""Bounds on the work that one command can cause."""

MAX_CHARACTERS = 16_000_000
MAX_WORDS = 30_000  # as written, and again as expanded; the text of a heredoc is one
MAX_NESTING = 40
MAX_COMMANDS = 5_000  # each turn of a loop counts


class LimitError(Exception):
    def __init__(self, limit: int, what: str) -> None:
        super().__init__(f"{limit:,} {what}")


class Allowance:
    """A count that may not pass its limit."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit, self._what, self._used = limit, what, 0

    def spend(self, amount: int = 1) -> None:
        self._used += amount
        if self._used > self._limit:
            raise LimitError(self._limit, self._what)

    def __enter__(self) -> None:
        self.spend()

    def __exit__(self, *_: object) -> None:
        self._used -= 1


def nesting_allowance() -> Allowance:
    return Allowance(MAX_NESTING, "levels of nesting")


def word_allowance() -> Allowance:
    return Allowance(MAX_WORDS, "words")
