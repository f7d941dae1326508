"""seawall stats, and the sums behind it."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.api import Mode, Rule
from seawall.core.errors import SeawallError
from seawall.core.events import PreToolUse
from seawall.reports import selection
from seawall.reports.selection import Selection, Slice, moment_of
from seawall.reports.stats import spread_of, stats_of
from seawall.reports.tallies import Tally
from seawall.runtime.registry import built_in_specs
from seawall.store.journal import SAMPLE_RATE, Journal, own_entry
from tests.reports.support import Past, by_id, did, report
from tests.support import Guard


class Brittle(Rule):
    """Crashes on one command."""

    id = "brittle"
    events = (PreToolUse,)
    mode = Mode.ENFORCE

    def check(self, ctx):
        assert ctx.tool.command != "false"
        return ()


def counted(sandbox, **selected):
    sizes = Journal(sandbox.dirs.journal).sizes()
    return stats_of(Tally.of_journal(sizes, Selection(**selected)))


def test_rules_that_fired_were_overridden_or_crashed(sandbox):
    guard = Guard(sandbox, Brittle)
    guard.configure('[rules.protect-main]\nmode = "observe"')
    sandbox.seawall("allow-once", guard.bash("git push --force").code)
    for command in ("git push --force", "ls", "false", "git commit -m x", "cat .env"):
        guard.bash(command)
    stats = report(sandbox, "stats")
    rules = by_id(stats["rules"])
    assert (stats["tool_calls"], stats["denied"], stats["asked"]) == (6, 1, 1)
    git = rules["destructive-git"]
    assert (git["fired"], did(git), git["overridden"]) == (2, {"deny": 1, "note": 1}, 1)
    assert git["per_100_calls"] == 33.33
    assert 0 < git["latency_ms"]["median"] <= git["latency_ms"]["max"]
    assert (rules["brittle"]["fired"], rules["brittle"]["crashed"]) == (0, 1)
    assert (did(rules["protect-main"]), rules["protect-main"]["would_block"]) == ({"note": 1}, 1)
    assert stats["sessions"][0]["concerns"] == ["a rule crashed"]
    silent = built_in_specs().keys() - rules.keys()
    assert "destructive-sql" in silent
    assert not [rule for rule in silent if f'"{rule}"' in json.dumps(stats)]


def test_context_and_health(guard, sandbox):
    past = Past(sandbox).bash("ls", tokens=170_000)
    fields = {"transcript_path": str(past.path), "context_window": {"context_window_size": 200_000}}
    guard.event("PostToolUse", tool_name="Bash", **fields)
    for name in ("PreCompact", "PreCompact", "PostCompact"):  # the host prepares more than it does
        guard.event(name)
    for _ in range(5):
        guard.bash("make", session_id="s2")
        guard.event("PostToolUseFailure", tool_name="Bash", session_id="s2")
    guard.bash("ls", session_id="s3")
    guard.event("SessionEnd", session_id="s3")
    guard.event("SessionEnd", session_id="probe")
    stats = counted(sandbox)
    assert [
        (s.id, s.has_ended, s.concerns) for s in sorted(stats.sessions, key=lambda s: s.id)
    ] == [
        ("s1", False, ["context nearly full"]),
        ("s2", False, ["stuck", "many failures"]),
        ("s3", True, []),
    ]
    assert (stats.context.peak_percent.max, stats.context.compactions) == (85.0, 1)
    assert "Context peaked at 85%" in sandbox.seawall("stats").stdout


def test_since_and_project(guard, sandbox):
    guard.bash("ls")
    old = own_entry("PreToolUse", session="old", project="/elsewhere")
    old.time = "2020-05-05T12:00:00.000Z"
    Journal(sandbox.dirs.journal).append(old, 100)

    def sessions(*flags):
        return set(by_id(report(sandbox, "stats", *flags)["sessions"]))

    assert sessions("--since", "2020-05-05T11:00Z") == {"s1", "old"}
    assert sessions("--since", "1d") == sessions("--project") == {"s1"}
    assert counted(sandbox, since=moment_of("2020-05-05T14:30+02:00")).events == 1
    assert counted(sandbox, project="/elsewhere").events == 1


@pytest.mark.parametrize("text", ["soon", "7", "-1d", "2026-13-01", "0001-01-01T00:00+23:00"])
def test_a_bad_time_is_named(text):
    with pytest.raises(SeawallError, match="is not like"):
        moment_of(text)


def test_bad_lines_are_skipped_and_counted(guard, sandbox):
    guard.bash("ls")
    (path,) = Path(sandbox.dirs.journal).iterdir()
    line = path.read_bytes()
    newer = line.replace(b'"version":1', b'"version":2')
    path.write_bytes(line + b"\xff\x00\n\n[]\n" + newer + line[:70])
    guard.bash("pwd")
    stats = counted(sandbox)
    assert (stats.events, stats.skipped_lines) == (2, 4)
    assert "Skipped 4 lines" in sandbox.seawall("stats").stderr


def test_with_no_journal_nothing_is_made(sandbox):
    assert "No events" in sandbox.seawall("stats").stderr
    assert not sandbox.state.exists()


def test_silent_rules_are_timed_by_a_sample(guard, sandbox):
    ids = (f"id{n}" for n in range(100_000))
    sampled = next(each for each in ids if hash(each) % SAMPLE_RATE == 0)
    guard.send(sandbox.call("Bash", command="ls"), event_id=sampled)
    guard.send(sandbox.call("Bash", command="ls"), event_id=next(i for i in ids if hash(i) % 2))
    first, second = sandbox.journal()
    assert "destructive-sql" in first.get("sample_ms", {}) | first.get("rule_ms", {})
    assert "sample_ms" not in second


def test_a_sample_stands_for_those_left_out():
    tally = Tally(Selection())
    tally.add([own_entry("PreToolUse", rule_ms={"a": 9.0})] * 10)
    tally.add([own_entry("PreToolUse", sample_ms={"a": 0.01})])
    spread = spread_of(tally.rule_ms["a"])
    assert (spread.median, spread.p95) == (0.01, 9.0)
    assert spread_of(Counter(range(1, 101))).p95 == 95


@settings(max_examples=40)
@given(lengths=st.lists(st.integers(0, 30), max_size=20), step=st.integers(1, 40))
def test_slices_hold_each_line_once(tmp_path, lengths, step):
    data = b"\n".join(b"x" * length for length in lengths)
    (path := tmp_path / "lines").write_bytes(data)
    parts = (Slice(str(path), start, start + step) for start in range(0, len(data), step))
    assert b"".join(block for part in parts for block in part.blocks()) == data


def test_parts_add_up_to_the_whole(guard, sandbox, monkeypatch):
    for number in range(12):
        guard.bash(("ls", "git push --force", "cat .env")[number % 3], session_id=f"s{number % 2}")
    whole = counted(sandbox)
    monkeypatch.setattr(selection, "_SLICE_BYTES", 700)
    tally = Tally(Selection())
    for part in selection.slices_of(Journal(sandbox.dirs.journal).sizes()):
        tally.absorb(Tally.of_slices([part], Selection()))
    assert stats_of(tally) == whole
