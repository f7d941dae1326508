import pytest

from seawall.api.jobs.orders import has_jobs
from tests.editing import runs, with_tests

AT_ONCE = 'rules.test-on-edit = {mode = "advise", debounce = 0}'


def test_under_strict_a_failure_arrives_later_and_stops_a_commit(editor, guard):
    with_tests(guard, 'preset = "strict"\nrules.protect-main.mode = "off"')
    assert editor.write("app.py", "bug").json == {}
    guard.finish_jobs()
    assert guard.bash("true", agent_id="another").json == {}
    advice = guard.bash("true").advice
    assert "Tests failed" in advice
    assert "(exit 1):\nFAIL: expected 3 but got 4\n" in advice
    assert advice.endswith("\n20\n…")
    assert guard.bash("pwd").json == {}
    assert "(failing-tests)" in guard.bash("git commit -m x").reason


def test_what_starts_nothing(editor, guard, sandbox):
    guard.configure(AT_ONCE)
    editor.write("app.py", "there is no test command")
    with_tests(guard)
    editor.write("app.py", "it is off by default")
    with_tests(guard, AT_ONCE)
    for name in ("README.md", "a.json", "a.yaml", "a.txt", "../outside.py"):
        editor.write(name, "x")
    assert (has_jobs(sandbox.dirs), runs(sandbox)) == (False, [])


@pytest.mark.slow
def test_a_pass_is_news_only_to_an_agent_that_heard_of_the_failure(editor, guard):
    with_tests(guard, AT_ONCE)

    def after(content):
        editor.write("app.py", content)
        guard.finish_jobs()
        return guard.event("UserPromptSubmit", prompt="go on").advice

    assert after("fine") == ""
    assert "Tests failed" in after("bug")
    assert "pass again" in after("mended")
    assert after("still fine") == ""
    assert "Tests failed" in after("bug")
    assert "pass again" in after("mended")


@pytest.mark.slow
def test_a_run_that_hangs_is_reported_and_proves_nothing(editor, guard):
    with_tests(guard, 'rules.test-on-edit = {mode = "advise", timeout = 0.1}', "sleep 600")
    editor.write("app.py", "x")
    guard.finish_jobs()
    reply = guard.bash("git commit -m x")
    assert (reply.decision, "ran out of time" in reply.advice) == ("pass", True)
