"""Telling a program's options from its operands."""

from collections.abc import Sequence

from msgspec import Struct

from seawall.shell.commands import Word


class Arguments(Struct):
    options: list[tuple[str, Word]] = []  # "-f" or "--force", and its value if it has one
    operands: list[Word] = []
    separator: int | None = None  # how many operands stand before `--`

    def has(self, *names: str) -> bool:
        return not dict(self.options).keys().isdisjoint(names)

    def has_prefix_of(self, option: str, shortest: int = 4) -> bool:
        """Git and the GNU tools take any unambiguous start of a long option."""
        return any(len(name) >= shortest and option.startswith(name) for name, _ in self.options)

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.options if name in names]

    def value(self, *names: str) -> Word | None:
        values = self.values(*names)
        return values[-1] if values else None

    @property
    def asks_for_help(self) -> bool:
        return self.has("--help", "--version")


def parse_arguments(
    words: Sequence[Word], valued: str = "", *, stop_at_operand: bool = False
) -> Arguments:
    """Read arguments as getopt does. `valued` lists the options that take a value."""
    takes_value = valued.split()
    parsed = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            parsed.separator = len(parsed.operands)
            break
        if not word.startswith("-") or word == "-":
            parsed.operands.append(word)
            if stop_at_operand:
                break
        elif word.startswith("--") or word in takes_value:
            name, equals, value = word.partition("=")
            is_apart = name in takes_value and not equals
            parsed.options.append((name, next(rest, Word()) if is_apart else word.but(value)))
        else:
            for end, letter in enumerate(word[1:_LONGEST_CLUSTER], start=2):
                if f"-{letter}" in takes_value:
                    value = word.but(word[end:]) if word[end:] else next(rest, Word())
                    parsed.options.append((f"-{letter}", value))
                    break
                parsed.options.append((f"-{letter}", Word()))
    parsed.operands += rest
    return parsed


_LONGEST_CLUSTER = 64
