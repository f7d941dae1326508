"""A backslash at the end of a line joins it to the next, wherever it falls."""

import pytest

from seawall.shell.reader import read_script
from tests.shell.scripts import AROUND_ONE, AROUND_TWO

TEXTS = [
    *(each.replace("@", "run a") for each in AROUND_ONE + AROUND_TWO if "#" not in each),
    "NAME=1 list[1]+=1 run a",
    "NAME=run; $NAME a",
    "2>>log run a",
    "! first && second",
    "function f { run a; }; f",
    "cat <<-END\n\t$(first)\n\tEND\nsecond",
]


def words_of(text):
    reading = read_script(text, "/srv", {"HOME": "/home/me"})
    assert (reading.error, reading.limit) == ("", ""), text
    return [command.words for command in reading.commands]


@pytest.mark.parametrize("text", TEXTS)
def test_it_changes_nothing(text):
    for place in range(len(text)):
        split = f"{text[:place]}\\\n{text[place:]}"
        assert words_of(split) == words_of(text), split


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("first 'a\\\nb'", [("first", "a\\\nb")]),
        ("first # a\\\nsecond", [("first",), ("second",)]),
        ("first a\\\\\nsecond", [("first", "a\\"), ("second",)]),
        ("first <<'END'\na\\\nEND\nsecond", [("first",), ("second",)]),
        ("first <<'END'\nE\\\nND\nsecond\nEND", [("first",)]),
    ],
)
def test_where_it_is_only_text(text, words):
    assert words_of(text) == words


def test_a_long_text_cannot_be_joined_without_end():
    text = "A\\\n=1\n" * 2_000 + "#" * 2_000_000
    assert read_script(text, "/srv", {}).limit == "30,000 words"


QUOTED = ("'k'", '"k"', "']'", '"]"', "\\]", "']=a b'")
NESTED = ("b[0]", "${b[0]}", "b[c[0]]", "b[0] + 1", "1 +\n1")


@pytest.mark.parametrize("index", [*QUOTED, *NESTED])
@pytest.mark.parametrize("end", ["]=1", "]+=1", "\\\n]=1", "]\\\n=1", "]+\\\n=1"])
def test_no_index_hides_the_command_after_its_assignment(index, end):
    assert words_of(f"a[{index}{end} run a") == [("run", "a")]


def test_a_command_in_a_nested_index_is_read():
    assert words_of("a[b[$(index)]]=$(value) run") == [("value",), ("index",), ("run",)]


@pytest.mark.parametrize("word", ["a[", "a[0]", "a[b[0]", "a[0]b=1"])
def test_a_bracket_that_assigns_nothing_hides_no_later_line(word):
    assert words_of(f"{word}\nrun a")[-1] == ("run", "a")


def test_a_command_in_a_quoted_index_is_read():
    assert words_of("a['$(first)']=1") == [("first",)]
