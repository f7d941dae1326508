"""Our parser and shfmt's must find the same commands, with the same literal words."""

import json
import subprocess

import pytest
from hypothesis import given, settings

from seawall.shell.syntax import tree
from seawall.shell.syntax.parser import parse
from tests.shell.scripts import SCRIPTS, walk
from tests.support import json_lines

pytestmark = pytest.mark.slow


def plain(text):
    """shfmt leaves escapes as they were written."""
    return text.replace("\\\n", "").replace("\\", "")


def ours(text):
    def spell(word):
        is_literal = all(isinstance(part, tree.Text) for part in word)
        return plain("".join(part.text for part in word)) if is_literal else "?"

    script = parse(text)
    assert script.error == ""
    simple = (node for node in walk(script.body) if isinstance(node, tree.Simple) and node.words)
    commands = ([spell(word) for word in node.words] for node in simple)
    return sorted(words for words in commands if words[0] not in tree.DECLARERS)


def theirs(text):
    def spell(word):
        parts = [node for node in walk(word["Parts"]) if isinstance(node, dict) and "Type" in node]
        if any(part["Type"] not in ("Lit", "SglQuoted", "DblQuoted") for part in parts):
            return "?"
        return plain("".join(part.get("Value", "") for part in parts))

    done = subprocess.run(
        ["shfmt", "--to-json"], input=text, capture_output=True, text=True, check=True
    )
    nodes = (node for node in walk(json.loads(done.stdout)) if isinstance(node, dict))
    calls = (node for node in nodes if node.get("Type") == "CallExpr" and node.get("Args"))
    return sorted([spell(word) for word in call["Args"]] for call in calls)


@pytest.mark.parametrize("name", ["idioms.jsonl", "commands.jsonl"])
def test_samples(name):
    texts = [case["command"] for case in json_lines(name)]
    assert {text: ours(text) for text in texts} == {text: theirs(text) for text in texts}


@settings(max_examples=1_000)
@given(SCRIPTS)
def test_random_scripts(script):
    assert ours(script[0]) == theirs(script[0])
