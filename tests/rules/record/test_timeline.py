import re
import stat
from pathlib import Path

from tests.support import DATA

TOKEN = "ghp_" + "a1B2" * 9


def test_an_event_is_recorded_with_its_findings_and_timing(guard, sandbox):
    reply = guard.bash("git push --force", agent_id="a1", agent_type="worker")
    (entry,) = sandbox.journal()
    assert entry["ms"] > 0
    assert entry["findings"][0]["rule"] == "destructive-git"
    expected = {
        "version": 1,
        "event": "PreToolUse",
        "session": "s1",
        "agent": "a1",
        "project": str(sandbox.project),
        "tool": "Bash",
        "subject": "git push --force",
        "decision": "deny",
        "code": reply.code,
    }
    assert {key: entry[key] for key in expected} == expected


def test_every_captured_event_is_recorded_and_only_mishaps_get_a_reply(guard, sandbox):
    payloads = sorted((DATA / "payloads").iterdir())
    replies = [str(guard.send(path.read_bytes()).json or "") for path in payloads]
    speakers = sorted(re.findall(r"Seawall \((\S+)\)", reply) for reply in replies if reply)
    assert speakers == [["subagent-recovery"]]
    assert [entry["event"] for entry in sandbox.journal()] == [
        p.name.split(".")[0] for p in payloads
    ]


def test_no_token_reaches_any_stored_file_and_all_are_for_the_owner(guard, sandbox):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    guard.bash(f"git push -f https://{TOKEN}@github.com/a/b")
    guard.event("PostToolUse", **call, tool_response={"stdout": TOKEN})
    guard.event("PostToolUseFailure", **call, error=f"bad token {TOKEN}")
    guard.event("UserPromptSubmit", prompt=TOKEN)
    guard.tool("Write", file_path="a", content=TOKEN)
    guard.tool("mcp__a__b", nested={"list": [TOKEN], TOKEN: 1, "password": "hunter2"})
    assert len(sandbox.journal()) == 6
    for path in (sandbox.state, *sandbox.state.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        content = path.read_bytes() if path.is_file() else b""
        assert TOKEN[4:].encode() not in content
        assert b"hunter2" not in content


def test_old_days_are_deleted_at_session_start(guard, sandbox):
    old = sandbox.write(Path(sandbox.dirs.journal, "2020-01-01.jsonl"), "")
    guard.configure("[rules.timeline]\nkeep_days = 99999")
    guard.event("SessionStart")
    assert old.exists()
    guard.configure("")
    guard.event("SessionStart")
    assert not old.exists()
    assert len(sandbox.journal()) == 2


def test_turned_off_it_writes_nothing(guard, sandbox):
    guard.configure('[rules.timeline]\nmode = "off"')
    assert guard.bash("git push --force").decision == "deny"
    assert sandbox.journal() == []
