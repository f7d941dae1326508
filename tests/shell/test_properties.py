import shlex
import string

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.shell.access import _READERS, accesses_of
from seawall.shell.reader import read_script
from tests.shell.scripts import SCRIPTS
from tests.support import json_lines

SAMPLES = [
    case["command"] for name in ("commands", "idioms") for case in json_lines(f"{name}.jsonl")
]
FRAGMENTS = [
    *"'\"`\\$(){}[]<>|&;#~*=\n\t\0 ",
    "<<E",
    "$(",
    "${",
    "((",
    "esac",
    "do",
    "-",
    "--",
    "²",
]


def read(text):
    return read_script(text, "/srv", {"HOME": "/home/me"})


@settings(max_examples=300)
@given(SCRIPTS)
def test_every_command_is_found_and_no_decoy(script):
    text, programs = script
    reading = read(text)
    assert reading.error == ""
    assert {command.words[0] for command in reading.commands if command.words} == set(programs)


@given(st.lists(st.text(), max_size=5), st.integers(0, 3))
def test_quoted_words_come_back_whole_through_any_depth_of_bash_c(words, depth):
    text = shlex.join(["program", *words])
    for _ in range(depth):
        text = shlex.join(["bash", "-c", text])
    assert list(read(text).commands[-1].words) == ["program", *words]


@given(st.text().filter(lambda body: "END" not in body))
def test_a_quoted_heredoc_is_data_whatever_it_holds(body):
    commands = read(f"first <<'END'\n{body}\nEND\nsecond").commands
    assert [(c.program, c.stdin) for c in commands] == [("first", body + "\n"), ("second", None)]


@settings(max_examples=1_000)
@given(
    st.sampled_from(SAMPLES), st.lists(st.tuples(st.integers(0, 99), st.sampled_from(FRAGMENTS)))
)
def test_damaged_text_never_raises_and_never_hides_the_line_before_it(text, edits):
    for place, fragment in edits:
        text = text[:place] + fragment + text[place + place % 3 :]
    reading = read("first\n" + text)
    assert reading.commands[0].program == "first"
    assert all(a.path[0] in "/…" for command in reading.commands for a in accesses_of(command))


def test_an_option_that_lacks_its_value_hides_no_later_file():
    for program in _READERS:
        calls = (f"{program} -{x}{rest}" for x in string.ascii_letters for rest in ("", " ''"))
        commands = read("; ".join([*calls, "rm last"])).commands
        assert [each.path for c in commands for each in accesses_of(c)][-1] == "/srv/last"
