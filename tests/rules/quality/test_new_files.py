"""The rules that judge a file before it is written: evidence, file-bloat and orphan-files."""

import os

import pytest

from tests.support import cases


def write(guard, name, content="x\n", **fields):
    call = guard.sandbox.call("Write", file_path=str(guard.sandbox.project / name), content=content)
    return guard.send(call | fields)


@pytest.mark.parametrize(
    ("case", "verdict"),
    cases(
        deny="""
            FINDINGS.md # Outage⏎## Findings⏎The pool is exhausted.
            cases/7/FINDINGS.md ## Answer⏎See the evidence.
            analysis-output.js console.log(1)
            src/billing/report.py x = 1
        """,
        advise="""
            ../memory/project_outage.md The root cause is the pool.
            ../memory/project_outage.md We determined that it leaks at 10:30.
            test-experiment-3.js console.log(1)
            debug-notes.txt x
            docs/scratch.md x
            tmp-1.json {}
        """,
        pass_="""
            FINDINGS.md ## Findings⏎The pool is exhausted (Evidence 001).
            FINDINGS.md ## Question⏎What are the findings?
            NOTES.md ## Findings⏎None.
            ../memory/project_outage.md The root cause is in src/pool.py:12.
            ../memory/project_outage.md Confirmed at https://example.com/1
            ../memory/project_outage.md The launch is in May.
            project_outage.md The root cause is the pool.
            app.py x = 1
            hello.py x = 1
            tests/helpers.py x = 1
            src/cart.test.ts x
            pkg/__init__.py x = 1
            .github/workflows/ci.sh x
            vite.config.ts x
            db/migrations/0002_users.py x = 1
            Dockerfile FROM scratch
            build/out.js x
            ../../tmp/debug-1.js x
        """,
    ),
)
def test_verdicts_under_strict(shared_guard, case, verdict):
    shared_guard.configure('preset = "strict"')
    reply = write(shared_guard, *case.split(" ", 1), session_id=os.urandom(4).hex())
    assert (reply.verdict, "crashed" in reply.notice) == (verdict, False)


def test_all_are_off_by_default(guard):
    for name in ("FINDINGS.md", "analysis-output.js", "debug-1.js"):
        assert write(guard, name, "## Findings\n").json == {}


def test_findings_are_judged_as_the_whole_file_would_be(guard):
    path = str(guard.only("evidence").sandbox.write("FINDINGS.md", "## Findings\nA (Evidence 001)"))
    assert guard.tool("Edit", file_path=path, old_string="A", new_string="B").verdict == "pass"
    assert guard.tool("Edit", file_path=path, old_string="001", new_string="").verdict == "deny"


def test_the_fifth_new_file_of_a_session_escalates_and_retries_count_once(guard):
    guard.only("file-bloat")
    names = ["a", "a", "app.py", "b", "c", "d", "e", "f"]
    replies = [write(guard, name, agent_id=name) for name in names]
    assert [reply.verdict for reply in replies] == ["pass"] * 6 + ["advise"] * 2
    assert "6 new files" in replies[-1].advice
    assert write(guard, "g", session_id="another").json == {}


def test_an_orphan_passes_once_a_file_refers_to_it_or_it_is_exempt(guard):
    guard.only("orphan-files", options='exempt = ["scripts/*"]')
    guard.sandbox.write("build/ignored.js", "require('./report')")
    guard.sandbox.write("longer.js", "reporting()")
    assert "not referenced" in write(guard, "report.js").reason
    assert write(guard, "scripts/report.js").json == {}
    guard.sandbox.write("untracked.js", "require('./report')")
    assert write(guard, "report.js").json == {}


def test_an_orphan_passes_if_git_cannot_say(guard):
    call = guard.only("orphan-files").sandbox.call("Write", file_path="report.js", content="")
    assert guard.send(call, env={"PATH": "/nowhere"}).json == {}
