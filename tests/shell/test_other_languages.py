import json
import shlex
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.core.tools import Dialect
from seawall.shell.access import accesses_of
from seawall.shell.effects import is_readable
from seawall.shell.reader import read_script
from tests.rules.safety.test_reading_further import INLINE_CODE, POWERSHELL

WORDS = st.lists(st.text(st.characters(codec="utf-8", max_codepoint=0xFFFF)), max_size=4)
FRAGMENTS = [*"'\"`\\$(){}[]<>|&;,.:=#@*-%\n\0 ²", "''", "$(", "@'\n", " -", "()", "[9]", "=>"]
EDITS = st.lists(st.tuples(st.integers(0, 99), st.sampled_from(FRAGMENTS)), max_size=4)


def read(text, dialect=Dialect.SHELL):
    return read_script(text, "/srv", {"HOME": "/home/me"}, dialect=dialect)


def damaged(text, edits):
    for place, fragment in edits:
        text = text[:place] + fragment + text[place + place % 3 :]
    return text


@pytest.mark.parametrize(
    "text",
    [
        "python -c \"import os; os.system('ls')\"",
        "node -e \"child_process.execSync('ls')\"",
        "pwsh -c ls",
        "bash on-disk.sh",
        "/bin/sh on-disk.sh",
        "./on-disk.sh",
        ". ./on-disk.sh",
        "sh < on-disk.sh",
        "./git-status",
    ],
)
def test_code_counts_as_unread_however_much_of_it_is_followed(text):
    assert not is_readable(read(text).commands[0])


def test_so_does_the_powershell_tool_but_not_a_known_wrapper():
    assert not all(map(is_readable, read("ls", Dialect.POWERSHELL).commands))
    assert all(map(is_readable, read("rtk git status; /usr/bin/env ls").commands))


@given(WORDS)
def test_words_come_back_whole_from_each_language(words):
    words = ["program", *words]
    python = shlex.join(["python", "-c", f"import subprocess; subprocess.run({words!r})"])
    node = shlex.join(["node", "-e", f"child_process.spawn('program', {json.dumps(words[1:])})"])
    powershell = "& " + " ".join("'" + word.replace("'", "''") + "'" for word in words)
    for reading in (read(python), read(node), read(powershell, Dialect.POWERSHELL)):
        assert list(reading.commands[-1].words) == words


@settings(max_examples=500)
@given(st.sampled_from([text for text, _ in INLINE_CODE if text.endswith(')"')]), EDITS)
def test_damaged_code_hides_no_later_command(text, edits):
    before, _, code = text[:-1].partition('"')
    commands = read(f"{before}{shlex.quote(damaged(code, edits))}; last").commands
    assert commands[-1].program == "last"


@settings(max_examples=500)
@given(st.sampled_from([text for text, _ in POWERSHELL]), EDITS)
def test_damaged_powershell_never_raises_and_never_hides_the_line_before_it(text, edits):
    commands = read("first\n" + damaged(text, edits), Dialect.POWERSHELL).commands
    assert commands[1].program == "first"
    assert all(a.path[0] in "/…" for command in commands for a in accesses_of(command))


@pytest.mark.parametrize(
    "command",
    [
        "python -c 'import shutil; x = " + "(" * 5_000 + "'",
        "python -c 'import shutil; x = " + "1+" * 50_000 + "1'",
        'python -c \'import shutil; x = "ab"; ' + "x += x; " * 200 + "'",
        "python -c 'import shutil; x = [1, 2]; " + "x = [x, x]; " * 200 + "shutil.rmtree(x)'",
        "python -c 'import shutil; x = [1] \n" + "x += x\n" * 9 + "[1 " + "for a in x " * 9 + "]'",
        "node -e 'fs.rm(" + "[" * 50_000 + "]" * 50_000 + ")'",
    ],
    ids=range(6),
)
def test_code_that_would_never_end_is_given_up(command):
    reading = read(command + "; last")
    assert (reading.limit, reading.commands[-1].program) == ("", "last")


def test_no_parser_is_imported_for_code_that_calls_nothing_known(sandbox):
    text = "python -c 'print(1)'; node -e 'console.log(1)'"
    code = (
        "import sys; from seawall.shell.reader import read_script\n"
        "def parsers(): return [m for m in sys.modules if m.endswith(('.evaluation', '_sitter'))]\n"
        f"read_script({text!r}, '/', {{}}); print(len(parsers()))\n"
        "read_script('node -e \"fs.rmSync(x)\"', '/', {}); print(len(parsers()))\n"
        "read_script(r'''python -c \"import shutil; '\\d'\"''', '/', {})"
    )
    done = sandbox.run(sys.executable, "-W", "default", "-c", code.replace("\\d", "\\\\d"))
    assert (done.stdout.split(), done.stderr) == (["0", "2"], "")
