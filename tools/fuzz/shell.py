"""The shell parser and reader: no command is hidden, and no data is taken for a command."""

import json
import re
import shlex
import subprocess
import zlib
from contextlib import nullcontext

from seawall.shell.access import accesses_of
from seawall.shell.commands import UNKNOWN
from seawall.shell.reader import read_script
from seawall.shell.syntax import tree
from seawall.shell.syntax.parser import parse
from tests.shell.scripts import AROUND_ONE, AROUND_TWO, walk
from tests.support import json_lines

_WORDS = """
    $( ${ $(( (( )) <( <<E <<-E <<'E' <<< && || ;; $' :- %% ## // [@] {a,b} {1..3} $@ $1 x=( ²
    if then elif else fi for in do done while case esac function time coproc [[ ]]
    eval trap xargs find -exec env -S sudo ssh printf %s echo cat tee cd pushd read set -- shift
    export local git -C timeout dirname basename mktemp source chmod tar 99999999999999999999
"""
TOKENS = [*_WORDS.split(), "\nE\n", "\\\n", "bash -c ", "f() { "]
_SHARE_FOR_SHFMT = 4  # a process for every input would leave little time to explore
_NAME = re.compile(r"[a-z][\w.-]*")
_DISPUTED = re.compile(r"[^\t\n -~]")  # shfmt and Bash differ on some of these, such as \r
_ZSH_KEYWORDS = {"always", "end", "foreach", "repeat"}


def seeds():
    texts = [
        case["command"] for name in ("commands", "idioms") for case in json_lines(f"{name}.jsonl")
    ]
    texts += [template.replace("@", "rm -r a") for template in AROUND_ONE + AROUND_TWO]
    return [text.encode() for text in texts]


def checker(_folder):
    return nullcontext(check)


def check(data):
    text = data.decode(errors="replace")
    reading = _read("first\n" + text)
    assert reading.commands[0].program == "first", "the line before is hidden"
    paths = [access.path for command in reading.commands for access in accesses_of(command)]
    assert all(path[0] in ("/", UNKNOWN) for path in paths), "a path is left relative"
    _check_as_data(text)
    if not reading.limit:
        _check_as_argument_of_a_shell("first\n" + text, reading)
    if zlib.crc32(data) % _SHARE_FOR_SHFMT == 0 and not _DISPUTED.search(text):
        _check_against_shfmt(text)


def _read(text):
    return read_script(text, "/project", {"HOME": "/home/me"})


def _check_as_data(text):
    end = f"END{zlib.crc32(text.encode())}"
    reading = _read(f"first {shlex.quote(text)} <<'{end}'\n{text}\n{end}\nsecond")
    found = [(*command.words, command.stdin) for command in reading.commands]
    assert found == [("first", text, text + "\n"), ("second", None)], "data is not kept as data"


def _check_as_argument_of_a_shell(text, reading):
    wrapped = _read(shlex.join(["bash", "-c", text]))
    hidden = {c.source for c in reading.commands} - {c.source for c in wrapped.commands}
    assert wrapped.limit or not hidden, f"bash -c hides {hidden}"


def _check_against_shfmt(text):
    script = parse(text)
    if script.error or script.limit:  # then `unreadable-command` has its say
        return
    done = subprocess.run(["shfmt", "--to-json"], input=text.encode(), capture_output=True)
    if done.returncode:
        return
    calls = [n for n in walk(json.loads(done.stdout)) if isinstance(n, dict) and n.get("Args")]
    heads = [call["Args"][0].get("Parts", ()) for call in calls if call.get("Type") == "CallExpr"]
    theirs = {parts[0].get("Value", "") for parts in heads if len(parts) == 1}
    simple = [node for node in walk(script.body) if isinstance(node, tree.Simple) and node.words]
    ours = {"".join(getattr(part, "text", "") for part in node.words[0]) for node in simple}
    missed = {name for name in theirs - ours if _NAME.fullmatch(name)} - _ZSH_KEYWORDS
    assert not missed, f"shfmt also finds {missed}"
