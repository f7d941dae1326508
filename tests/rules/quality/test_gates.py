"""task-gate and stop-gate, with real commands."""

import json

import pytest

from tests.editing import runs, with_tests
from tests.support import DATA

STOP_GATE = 'rules.stop-gate.mode = "enforce"\ncommands.lint = "sh check.sh"\n'


def complete(guard, task="1", agent="mate"):
    return guard.event("TaskCompleted", task_id=task, agent_id=agent)


def test_a_teammates_task_is_held_until_the_tests_pass(guard, sandbox):
    with_tests(guard, 'preset = "strict"')
    sandbox.write("app.py", "bug")
    assert (complete(guard, agent="").json, runs(sandbox)) == ({}, [])
    reply = complete(guard)
    assert reply.decision == "block"
    assert "(exit 1):\nFAIL: expected 3 but got 4\n2\n" in reply.reason
    assert "\n20\n…\nFix" in reply.reason
    sandbox.write("app.py", "mended")
    assert complete(guard).json == {}


def test_each_task_is_held_three_times(guard, sandbox):
    with_tests(guard, 'rules.task-gate.mode = "enforce"', "exit 1")
    replies = []
    for task in "11211":
        replies.append(complete(guard, task))
        guard.event("SubagentStop", agent_id="mate")
    assert [reply.decision for reply in replies] == ["block"] * 4 + ["pass"]
    assert "Gave up after 3 holds" in replies[-1].notice


def test_tests_that_hang_hold_the_task(guard):
    with_tests(guard, 'rules.task-gate = {mode = "enforce", timeout = 0.05}', "sleep 600")
    assert "ran out of time" in complete(guard).reason


def test_a_task_gate_that_only_advises_tells_the_agent_next_time(guard):
    with_tests(guard, 'rules.task-gate.mode = "advise"', "exit 1")
    assert complete(guard).json == {}
    assert "Tests failed" in guard.bash("ls", agent_id="mate").advice


def test_gates_without_a_command_are_inert(guard):
    guard.configure('rules.task-gate.mode = "enforce"\nrules.stop-gate.mode = "enforce"')
    assert complete(guard).json == guard.event("Stop").json == {}


def test_a_stop_is_checked_once_for_each_state_of_the_tree(guard, sandbox):
    with_tests(guard, STOP_GATE)

    def stop_twice():
        return [guard.event("Stop").decision, guard.event("Stop").decision, len(runs(sandbox))]

    assert stop_twice() == ["pass", "pass", 1]
    sandbox.write("build/ignored", "x")
    assert stop_twice() == ["pass", "pass", 1]
    sandbox.write("app.py", "bug")
    assert stop_twice() == ["block", "block", 2]
    sandbox.write("app.py", "no more")
    assert stop_twice() == ["pass", "pass", 3]
    sandbox.write("new dir/a b.py", "1")
    assert stop_twice() == ["pass", "pass", 4]
    sandbox.write("new dir/a b.py", "22")
    assert stop_twice() == ["pass", "pass", 5]


def test_the_review_loops_gate(guard, sandbox):
    commands = '["sh check.sh", "echo format >> $HOME/runs"]'
    with_tests(guard, f'preset = "review"\nrules.stop-gate.commands = {commands}')
    sandbox.write("app.py", "bug")
    assert guard.event("Stop").json == {}
    sandbox.write(".adapter-progress.json", {"verification_passed": False})
    assert (guard.event("Stop").json, runs(sandbox)) == ({}, [])

    progress = sandbox.write(".adapter-progress.json", {"verification_passed": True, "by": "é"})
    reason = guard.event("Stop").reason
    assert "(exit 1):\n…\n11\n12\n" in reason
    assert "\n40\nFix the cause" in reason
    assert "# type: ignore" in reason
    sandbox.write("app.py", "mended")
    assert guard.event("Stop").json == {}
    expected = {"verification_passed": True, "by": "é", "final_review_passed": True}
    assert json.loads(progress.read_text()) == expected

    sandbox.write("app.py", "bug")
    assert (guard.event("Stop").json, runs(sandbox)) == ({}, ["run", "run", "format"])


@pytest.mark.parametrize(("text", "cause"), [("{", "not valid JSON"), ("[]", "not a JSON object")])
def test_a_broken_progress_file_is_named_and_kept(guard, sandbox, text, cause):
    with_tests(guard, f'{STOP_GATE}rules.stop-gate.progress_file = "p.json"')
    path = sandbox.write("p.json", text)
    assert f"p.json is {cause}" in guard.event("Stop").notice
    assert path.read_text() == text


def test_no_check_runs_while_agents_do_or_in_a_session_that_the_check_started(guard, sandbox):
    with_tests(guard, STOP_GATE, 'echo "$SEAWALL_STARTED_BY" >> "$HOME/runs"; exit 1')
    busy = json.loads((DATA / "payloads/Stop.background-running.json").read_text())
    assert (guard.send(busy | {"cwd": str(sandbox.project)}).json, runs(sandbox)) == ({}, [])
    assert guard.event("Stop").decision == "block"
    inherited = {"SEAWALL_STARTED_BY": runs(sandbox)[0]}
    assert guard.send(sandbox.payload("Stop"), env=inherited).json == {}


def test_output_reaches_the_model_as_plain_text_without_secrets(guard):
    with_tests(guard, STOP_GATE, r"printf '\033[31mred\033[0m\a \377 token=swordfish'; exit 3")
    assert "red\\x07 \ufffd token=[redacted]\n" in guard.event("Stop").reason
