import time

import pytest

from tests.support import cases

COMMIT = "git commit -m x"


def ran(guard, command, status, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
    if status:
        return guard.event("PostToolUseFailure", error=f"Exit code {status}\n", **call)
    return guard.event("PostToolUse", **{"tool_response": {"stdout": ""}, **call})


@pytest.fixture
def failing(shared_guard):
    shared_guard.configure('commands.test = "npm test"')
    ran(shared_guard, "npm test", 1)
    return shared_guard


@pytest.mark.parametrize(
    ("command", "verdict"),
    cases(
        deny="""
            git commit -m x
            git add -A && git -C src commit --amend
            npm test; git commit -m x
            npm test | tail && git commit -m x
            npm test || true && git commit -m x
            git commit -m x && npm test
        """,
        pass_="""
            npm test && git add -A && git commit -m x
            git commit --dry-run
            git status
            echo git commit
            git -C /somewhere/else commit -m x
        """,
    ),
)
def test_while_the_tests_fail(failing, command, verdict):
    assert failing.verdict(command) == verdict


@pytest.mark.parametrize(
    ("command", "verdict"),
    cases(
        pass_="""
            npm test
            npm  'test' > log 2>&1
            cd . && time npm test
            npm ci; npm run build && npm test && echo ok
        """,
        deny="""
            npm test -- cart.test.js
            npm test | tail
            npm test || true
            npm test; echo done
            npm test &
            ! npm test
            ONLY=cart npm test
            cd web && npm test
            true || npm test
            echo npm test
        """,
    ),
)
def test_what_clears_a_failure_when_it_succeeds(failing, command, verdict):
    ran(failing, command, 0)
    assert failing.verdict(COMMIT) == verdict


@pytest.mark.parametrize(
    ("command", "status", "verdict"),
    [
        ("cd . && npm test 2>&1", 1, "deny"),
        ("npm ci; npm test", 2, "deny"),
        ("npm test", 127, "pass"),
        ("npm test -- cart", 1, "pass"),
        ("npm run lint && npm test", 1, "pass"),
        ("npm test && npm run lint", 1, "pass"),
        ("npm test | grep FAIL", 1, "pass"),
    ],
)
def test_what_counts_as_a_failure(failing, command, status, verdict):
    ran(failing, "npm test", 0)
    ran(failing, command, status)
    assert failing.verdict(COMMIT) == verdict


def test_a_run_in_the_background_or_one_that_began_earlier_clears_nothing(failing):
    ran(failing, "npm test", 0, tool_response={"stdout": "", "backgroundTaskId": "b1"})
    ran(failing, "npm test", 0, duration_ms=3_600_000)
    assert "run `npm test`" in failing.bash(COMMIT).reason


def test_an_old_failure_or_that_of_another_command_is_unknown(failing, monkeypatch):
    later = time.time() + 301
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert failing.verdict(COMMIT) == "pass"
    failing.configure('commands.test = "make test"')
    assert failing.verdict(COMMIT) == "pass"


def test_each_worktree_has_its_own_result_and_a_command_may_have_parts(guard, sandbox):
    command = "cd web && npm test | tee log"
    guard.configure(f'commands.test = "{command}"')
    sandbox.git("worktree", "add", "--quiet", "../other")
    ran(guard, command, 1, cwd=str(sandbox.home / "other"))
    assert guard.verdict(COMMIT) == "pass"
    assert guard.verdict(f"cd ../other && {COMMIT}") == "deny"
    ran(guard, f"cd ../other && {command}", 0)
    assert guard.verdict(f"cd ../other && {COMMIT}") == "pass"
