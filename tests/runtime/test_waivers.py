import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import Guard

FORCE_PUSH = "git push --force"


def later(monkeypatch, seconds):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + seconds)


def test_allow_once_is_for_that_command_in_that_directory_once(guard, sandbox):
    refusal = guard.bash(FORCE_PUSH)
    assert refusal.code not in refusal.reason
    assert FORCE_PUSH in sandbox.seawall("allow-once", refusal.code).stdout
    assert guard.bash(f"{FORCE_PUSH} HEAD~1").decision == "deny"
    assert guard.bash(FORCE_PUSH, cwd=f"{sandbox.project}/src").decision == "deny"
    assert "Decision: pass" in sandbox.seawall("check", FORCE_PUSH).stdout
    assert guard.tool("Bash", command=FORCE_PUSH, description="Again").json == {}
    assert sandbox.journal()[-1]["findings"][0]["message"].startswith("Allowed")
    assert guard.bash(FORCE_PUSH).decision == "deny"


def test_allow_once_ends_after_ten_minutes(guard, sandbox, monkeypatch):
    sandbox.seawall("allow-once", guard.bash(FORCE_PUSH).code)
    later(monkeypatch, 601)
    assert guard.bash(FORCE_PUSH).decision == "deny"


def test_of_racing_agents_one_gets_the_single_use(guard, sandbox):
    sandbox.seawall("allow-once", guard.bash(FORCE_PUSH).code)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda racer: racer.bash(FORCE_PUSH), [Guard(sandbox) for _ in range(8)])
    assert sorted(reply.decision for reply in replies) == ["deny"] * 7 + ["pass"]


def test_a_question_has_a_code_only_when_nobody_is_there_to_answer(guard, sandbox):
    assert guard.bash("cat .env", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"}).notice == ""
    sandbox.seawall("allow-once", guard.tool("Read", file_path=".env").code)
    assert guard.tool("Read", file_path=".env").json == {}


def test_allow_lasts_until_it_is_removed_and_covers_only_the_rules_that_refused(guard, sandbox):
    command = "git push --force"
    code = guard.bash(command).code
    sandbox.seawall("allow", code)
    sandbox.seawall("allow-once", code)
    assert [guard.bash(command).decision for _ in range(3)] == ["pass"] * 3
    (listed,) = json.loads(sandbox.seawall("allow", "--json").stdout)
    assert (listed["subject"], listed["rules"]) == (command, ["destructive-git"])
    guard.configure('preset = "review"')
    assert guard.bash(command).reason.startswith("Seawall (no-publish)")
    guard.configure("")
    sandbox.seawall("allow", "--remove", code)
    assert guard.bash(command).decision == "deny"


@pytest.mark.parametrize("command", [["allow-once"], ["allow"], ["allow", "--remove"]])
def test_an_unknown_code(sandbox, command):
    assert "has the code nope" in sandbox.seawall(*command, "nope", status=1).stderr


def test_a_pause_is_for_one_project_keeps_self_protection_and_ends(guard, sandbox, monkeypatch):
    sandbox.seawall("pause", "30m")
    assert guard.bash(FORCE_PUSH).json == {}
    assert sandbox.journal()[-1]["findings"][0]["message"].startswith("Paused")
    assert guard.bash("seawall pause 24h").decision == "deny"
    assert guard.bash(FORCE_PUSH, cwd=str(sandbox.home)).decision == "deny"
    later(monkeypatch, 1801)
    assert guard.bash(FORCE_PUSH).decision == "deny"


def test_a_pause_can_be_ended_early(guard, sandbox):
    sandbox.seawall("pause")
    sandbox.seawall("pause", "off")
    assert guard.bash(FORCE_PUSH).decision == "deny"


@pytest.mark.parametrize(
    ("duration", "cause"), [("soon", "30m"), ("30", "30m"), ("25h", "at most")]
)
def test_a_bad_duration(sandbox, duration, cause):
    assert cause in sandbox.seawall("pause", duration, status=1).stderr
