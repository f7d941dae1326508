"""Background jobs. Their work must be importable, so `test-on-edit` runs most of these scripts."""

import json
import operator
import os
import signal
import time

import pytest

from seawall.api import Context
from seawall.api.jobs.orders import has_jobs
from seawall.runtime.engine import Request
from seawall.system import claims
from tests.editing import Editor, runs, with_tests
from tests.runtime.sample_rules import rule
from tests.support import Guard, wait_until

ON = 'rules.test-on-edit = {mode = "advise", debounce = 0, timeout = 300}\n'
WAITS = """\
echo begin >> "$HOME/runs"
until [ -e "$HOME/go" ]; do sleep 0.05; done
echo end >> "$HOME/runs"; exit 1
"""
# It holds a pipe open, by a child, for as long as any part of it lives.
LINGERS = 'exec 9> "$HOME/alive"; sleep 600 & echo begin >> "$HOME/runs"; wait'


def starting(sandbox, work, *arguments, **options):
    return Guard(
        sandbox, rule("w", lambda ctx: ctx.start_job("w", work, *arguments, **options) or ())
    )


@pytest.fixture
def is_gone(sandbox):
    """Whether all of LINGERS has ended."""
    os.mkfifo(sandbox.home / "alive")
    with open(os.open(sandbox.home / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe:
        yield lambda: pipe.read(1) == b""


def test_a_trial_run_and_a_jobs_own_descendants_start_none(sandbox):
    guard = starting(sandbox, operator.add)
    call = sandbox.call("Bash", command="ls")
    guard.engine.answer(Request("", (), sandbox.env, "/", json.dumps(call).encode()))
    guard.send(call, env={"SEAWALL_STARTED_BY": "other w"})
    assert not os.path.exists(sandbox.dirs.jobs)


@pytest.mark.slow
def test_an_event_that_is_evaluated_twice_starts_one_job(sandbox):
    guard = starting(sandbox, Context.run, "w", 'echo run >> "$HOME/runs"', 60)
    for event_id in ("same", "same", "other"):
        guard.send(sandbox.call("Bash", command="ls"), event_id=event_id)
        guard.finish_jobs()
    assert len(runs(sandbox)) == 2


@pytest.mark.slow
def test_a_crash_is_told_to_the_user(sandbox):
    guard = starting(sandbox, operator.truediv, 1)
    guard.bash("ls")
    guard.finish_jobs()
    reply = guard.event("UserPromptSubmit", prompt="go")
    assert "(w): Its background job crashed (TypeError" in reply.notice
    assert reply.advice == ""


@pytest.mark.slow
def test_the_deadline_ends_a_job_with_all_that_it_started(sandbox, is_gone):
    guard = starting(sandbox, Context.run, "w", LINGERS, 600, seconds=2)
    guard.bash("ls")
    guard.finish_jobs()
    wait_until(is_gone)
    assert "took more than 2 s" in guard.event("UserPromptSubmit", prompt="go").notice


@pytest.mark.slow
def test_a_burst_during_a_run_gets_one_more_and_a_worktree_runs_one_at_a_time(guard, sandbox):
    editor = Editor(with_tests(guard, ON, WAITS))
    editor.write("app.py", "first")
    wait_until(lambda: runs(sandbox))
    for number in range(20):
        editor.write("app.py", str(number))
    editor.write("app.py", "x", agent_id="another")
    assert len(claims.holders(sandbox.dirs.jobs)) <= 3
    sandbox.write("../go", "")
    guard.finish_jobs()
    assert runs(sandbox) == ["begin", "end"] * 3
    for agent in ("", "another"):
        assert guard.bash("ls", agent_id=agent).advice.count("Tests failed") == 1


@pytest.mark.slow
def test_worktrees_do_not_wait_for_each_other(guard, sandbox):
    editor = Editor(with_tests(guard, ON, WAITS))
    sandbox.git("worktree", "add", "--quiet", "../other")
    sandbox.write("../other/check.sh", WAITS)
    editor.write("app.py", "x")
    editor.write("../other/app.py", "x", cwd=str(sandbox.home / "other"))
    wait_until(lambda: runs(sandbox) == ["begin", "begin"])


@pytest.mark.slow
def test_the_next_run_waits_for_the_debounce(guard, sandbox):
    editor = Editor(with_tests(guard, ON.replace("debounce = 0", "debounce = 2")))
    began = time.time()
    for content in ("first", "second"):
        editor.write("app.py", content)
        guard.finish_jobs()
    assert len(runs(sandbox)) == 2
    assert time.time() - began > 1.9


@pytest.mark.slow
def test_a_killed_job_takes_its_command_along_and_blocks_no_other(guard, sandbox, is_gone):
    editor = Editor(with_tests(guard, ON, LINGERS))
    editor.write("app.py", "x")
    wait_until(lambda: runs(sandbox))
    (pid,) = claims.holders(sandbox.dirs.jobs)
    os.kill(pid, signal.SIGKILL)
    wait_until(is_gone)
    with_tests(guard, ON)
    editor.write("app.py", "bug")
    guard.finish_jobs()
    assert "Tests failed" in guard.bash("ls").advice


@pytest.mark.slow
def test_stop_ends_the_jobs_that_work_and_those_that_wait(guard, sandbox, is_gone):
    editor = Editor(with_tests(guard, ON, LINGERS))
    editor.write("app.py", "x")
    wait_until(lambda: runs(sandbox))
    editor.write("app.py", "y")
    assert sandbox.seawall("stop").stdout.count("Stopped a background job") == 2
    assert not has_jobs(sandbox.dirs)
    wait_until(is_gone)


@pytest.mark.slow
@pytest.mark.parametrize("resident", ["false", "true"])
def test_a_job_outlives_the_hook_and_the_resident(hook, sandbox, resident):
    with_tests(hook, f"resident = {resident}\n{ON}", WAITS)
    pid = hook.warm_up() if resident == "true" else None
    Editor(hook).write("app.py", "x")
    wait_until(lambda: runs(sandbox))
    if pid:
        os.kill(pid, signal.SIGKILL)
    sandbox.write("../go", "")
    hook.finish_jobs()
    assert "Tests failed" in hook.bash("ls").advice


@pytest.mark.slow
def test_a_command_has_the_sessions_variables_and_ordinary_signals(guard, sandbox):
    with_tests(guard, ON, 'echo "$CALLER" >> "$HOME/runs"; kill -INT $$; echo deaf >> "$HOME/runs"')
    edit = sandbox.call("Write", file_path="app.py", content="") | {
        "hook_event_name": "PostToolUse"
    }
    guard.send(edit, env={"CALLER": "swordfish"})
    guard.finish_jobs()
    assert runs(sandbox) == ["swordfish"]
    assert not any(b"swordfish" in f.read_bytes() for f in sandbox.state.rglob("*") if f.is_file())
