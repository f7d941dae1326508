"""From a word as written to the words that a program receives."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

from seawall.core.text import set_of
from seawall.shell.braces import expand_braces
from seawall.shell.commands import UNKNOWN, Word
from seawall.shell.limits import MAX_CHARACTERS, Allowance, word_allowance
from seawall.shell.scope import Scope, Values
from seawall.shell.syntax.tree import Computed, Parameter, Part, Parts, Substitution, Text

_LONGEST_TRIMMED = 1_000
_SET_BY_THE_SHELL = set_of("$ ? # ! - 0 RANDOM UID EUID PPID SECONDS HOSTNAME OSTYPE BASH_SOURCE")


class Expander:
    def __init__(self, substitute: Callable[[Substitution, Scope], Word]) -> None:
        self._substitute = substitute
        self.words = word_allowance()
        self.characters = Allowance(4 * MAX_CHARACTERS, "characters after expansion")
        self.enclosing = Word()  # the text being read, if another command built it

    def fields(self, words: Iterable[Parts], scope: Scope) -> list[Word]:
        """Arguments: braces are expanded, and what has no quotes is split at blanks."""
        fields: list[Word] = []
        for word in words:
            if len(word) == 1 and isinstance(part := word[0], Text) and _is_literal(part.text):
                self.characters.spend(len(part.text))
                fields.append(Word(part.text))
                continue
            for parts in expand_braces(word, self.words):
                fields += self._split(parts, scope)
        self.words.spend(len(fields))
        return fields

    def single(self, word: Parts, scope: Scope) -> Word:
        """The value of an assignment or a heredoc, which is never split."""
        parts = self._with_home(word, scope)
        return Word.joined(Word.joined(self._values(part, scope), " ") for part in parts)

    def _split(self, word: Parts, scope: Scope) -> list[Word]:
        fields: list[list[Word]] = [[]]
        for part in self._with_home(word, scope):
            is_whole = isinstance(part, Text | Computed) or part.quoted
            for number, value in enumerate(self._values(part, scope)):
                if number:
                    fields.append([])
                if is_whole:
                    fields[-1].append(value)
                else:
                    self._add_split(fields, value)
        return [each[0] if len(each) == 1 else Word.joined(each) for each in fields if each]

    def _add_split(self, fields: list[list[Word]], value: Word) -> None:
        pieces = value.split()
        self.words.spend(len(pieces))
        for number, piece in enumerate(pieces):
            if number or value[0].isspace():
                fields.append([])
            fields[-1].append(word := value.but(piece))
            word.is_unquoted = True
        if value[-1:].isspace():
            fields.append([])

    def _with_home(self, word: Parts, scope: Scope) -> Parts:
        first = word[0] if word else None
        if not isinstance(first, Text) or first.quoted or not first.text.startswith("~"):
            return word
        user, slash, rest = first.text[1:].partition("/")
        home = scope.text_of({"+": "PWD", "-": "OLDPWD"}.get(user, "HOME"))
        if user not in ("", "+", "-", home.rpartition("/")[2]):
            home = "/root" if user == "root" else f"/home/{user}"
        return (Text(home + slash + rest, quoted=True), *word[1:])

    def _values(self, part: Part, scope: Scope) -> Values:
        match part:
            case Text(text):
                values: Values = (self.enclosing.but(text) if UNKNOWN in text else Word(text),)
            case Parameter():
                values = self._parameter(part, scope)
            case Substitution():
                values = (self._substitute(part, scope),)
            case Computed(parts):
                self.single(parts, scope)
                values = (Word(UNKNOWN),)
        self.characters.spend(sum(map(len, values)))
        return values

    def _parameter(self, parameter: Parameter, scope: Scope) -> Values:
        values = scope.lookup(parameter.name)
        index = self.single(parameter.index, scope) if parameter.index else "0"
        if values and parameter.name not in ("@", "*") and index.isdecimal() and len(index) < 6:
            values = values[int(index) : int(index) + 1]
        operand = self.single(parameter.operand, scope) if parameter.operand else Word()
        is_set = bool(values and any(values))
        operator = parameter.operator.removeprefix(":")
        if operator == "+":
            return (operand if is_set or values is None else Word(),)
        if values is None:
            values = (_unset(parameter.name, scope),)
        if operator in ("-", "=") and not is_set:
            return (Word.made_of(operand, (operand, *values)),)
        if operator in ("-", "=", "?"):
            return tuple(value.checked() for value in values)
        if filled := scope.facts.filled:
            values = tuple(v.checked() if v.unchecked & filled else v for v in values)
        if operator:  # trimming tries each length in turn
            self.words.spend(sum(min(len(value), _LONGEST_TRIMMED) // 10 for value in values))
        return tuple(_edited(value, operator, operand) for value in values)


def _unset(name: str, scope: Scope) -> Word:
    """A variable that nothing is known to set. The user's profile may have, or it is empty."""
    word = Word.from_outside(name)
    if name not in _SET_BY_THE_SHELL and "nounset" not in scope.options:
        word.unchecked = frozenset((f"${name}",))
    return word


def required_by(words: Iterable[Parts], scope: Scope) -> Iterator[Word]:
    """The values of each `${name:?}`, for want of which the shell would exit."""
    for part in (part for word in words for part in word):
        if isinstance(part, Parameter) and part.operator.endswith("?"):
            yield from scope.lookup(part.name) or (_unset(part.name, scope),)


def _is_literal(text: str) -> bool:
    return "{" not in text and "~" not in text and UNKNOWN not in text


def _edited(value: Word, operator: str, pattern: str) -> Word:
    """`${value%pattern}` and its kin."""
    if not operator:
        return value
    if UNKNOWN in value + pattern or len(value) + len(pattern) > _LONGEST_TRIMMED:
        return value.but(UNKNOWN)
    if operator[0] == "/":
        old, _, new = pattern.partition("/")
        is_literal = old and not set(old) & set("*?[#%")
        edited = value.replace(old, new, -1 if operator == "//" else 1)
        return value.but(edited if is_literal else UNKNOWN)
    lengths = range(len(value) + 1)
    for length in lengths if len(operator) == 1 else reversed(lengths):
        cut = length if operator[0] == "#" else len(value) - length
        kept, removed = (
            (value[cut:], value[:cut]) if operator[0] == "#" else (value[:cut], value[cut:])
        )
        if fnmatchcase(removed, pattern):
            return value.but(kept)
    return value
