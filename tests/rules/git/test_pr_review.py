"""A script stands in for `gh`, which would need GitHub."""

import json
import os

import pytest


def by(login, **more):
    return {"author": {"login": login}, **more}


def merge(guard, answer, command="gh pr merge 42"):
    """The verdict, and what `gh` was asked."""
    sandbox = guard.sandbox
    script = answer if isinstance(answer, str) else f"echo '{json.dumps(by('me') | answer)}'"
    sandbox.write("../bin/gh", f'#!/bin/sh\necho "$@" > "$HOME/asked"\n{script}\n').chmod(0o755)
    asked = sandbox.write("../asked", "")
    env = {"PATH": f"{sandbox.home}/bin:{sandbox.env['PATH']}"}
    reply = guard.bash(command, env=env, session_id=os.urandom(4).hex())
    assert "crashed" not in reply.notice
    return reply.verdict, asked.read_text().partition(" --json")[0]


@pytest.fixture
def strict(shared_guard):
    shared_guard.configure('preset = "strict"')
    return shared_guard


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"reviews": [], "comments": []}, "deny"),
        ({"reviews": [by("someone"), {"author": None}, by("not-coderabbitai")]}, "deny"),
        ({"reviews": [by("coderabbitai", state="PENDING")]}, "deny"),
        ({"reviews": [by("coderabbitai", body="x" * 50_000)]}, "pass"),
        ({"comments": [by("CodeRabbitAI[bot]")]}, "pass"),
        ("echo 'HTTP 502' >&2; exit 1", "pass"),
        ("echo not JSON", "pass"),
        ("exit 127", "pass"),
    ],
    ids=range(8),
)
def test_answers(strict, answer, verdict):
    assert merge(strict, answer) == (verdict, "pr view 42")


@pytest.mark.parametrize(
    ("command", "asked"),
    [
        ("gh pr merge --squash --auto", "pr view"),
        ("make && gh pr merge -d 7 -t 'a title' -R o/r", "pr view 7 --repo o/r"),
        ("GH_REPO=o/r gh pr merge 'a;b'", "pr view a;b --repo o/r"),
        ("gh pr view 42 --comments", ""),
        ("gh pr merge 42 --disable-auto", ""),
        ("gh pr merge --help", ""),
        ("gh pr merge $(cat number)", ""),
        ("cd missing && gh pr merge", ""),
        ("echo gh pr merge 42", ""),
    ],
)
def test_commands(strict, command, asked):
    assert merge(strict, {}, command) == ("deny" if asked else "pass", asked)


def test_options(guard):
    assert merge(guard, {}) == ("pass", "")
    guard.only("pr-review", options="reviewers = []")
    assert merge(guard, {"comments": [by("me")]})[0] == "deny"
    assert merge(guard, {"comments": [by("anyone")]})[0] == "pass"
    guard.only("pr-review", options="timeout = 0.05")
    assert merge(guard, "sleep 600")[0] == "pass"
