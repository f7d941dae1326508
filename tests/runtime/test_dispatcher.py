import json

import pytest

from seawall.api import Audience, advice, objection, rewrite
from seawall.core.events import PreToolUse, Stop
from tests.runtime.sample_rules import ASKS, CRASHES, HOLDS, MASKS, OBJECTS, appending, rule
from tests.support import DATA, Guard


@pytest.mark.parametrize(
    ("mode", "verdict", "recorded"),
    [
        ("off", "pass", []),
        ("observe", "pass", ["note"]),
        ("advise", "advise", ["advice"]),
        ("ask", "ask", ["question"]),
        ("enforce", "deny", ["objection"]),
    ],
)
def test_a_mode_is_a_ceiling(sandbox, mode, verdict, recorded):
    guard = Guard(sandbox, OBJECTS)
    guard.configure(f'rules.objects.mode = "{mode}"')
    assert guard.bash("ls").verdict == verdict
    assert [f["strength"] for f in sandbox.journal()[0].get("findings", [])] == recorded


def test_a_mode_is_no_floor(sandbox):
    assert Guard(sandbox, ASKS).bash("ls").decision == "ask"


def test_no_objection_is_no_output(guard):
    assert guard.bash("ls").json == {}


def test_deny_beats_ask_and_both_reasons_are_given(sandbox):
    reply = Guard(sandbox, ASKS, OBJECTS).bash("ls")
    assert reply.decision == "deny"
    assert reply.reason == "Seawall (objects): No. Do this.\nSeawall (asks): Sure?"


def test_where_the_event_cannot_ask_a_question_blocks(sandbox):
    assert Guard(sandbox, ASKS).event("UserPromptSubmit", prompt="go").decision == "block"


def test_prompt_rules_do_not_see_task_notifications(sandbox):
    payload = (DATA / "payloads/UserPromptSubmit.task-notification.json").read_bytes()
    assert Guard(sandbox, ASKS).send(payload).json == {}


def test_rewrites_chain_in_order_without_allow_and_guards_judge_the_original(sandbox):
    seen = []
    watches = rule("watches", lambda ctx: seen.append(ctx.tool.input["content"]) or (), order=9)
    guard = Guard(sandbox, appending("a", "2", order=2), appending("b", "1", order=1), watches)
    reply = guard.tool("Write", file_path="f", content="0")
    assert reply.rewritten == {"file_path": "f", "content": "012"}
    assert "permissionDecision" not in reply.json["hookSpecificOutput"]
    assert seen == ["0"]
    assert guard.tool("Write", file_path=".claire/f", content="0").rewritten is None


def test_a_rewrite_needs_enforce(sandbox):
    guard = Guard(sandbox, appending("a", "1"))
    guard.configure('preset = "advisory"')
    reply = guard.tool("Write", file_path="f", content="0")
    assert (reply.rewritten, reply.verdict) == (None, "advise")


def test_a_command_is_never_rewritten(sandbox):
    meddles = rule("meddles", lambda _: [rewrite("", lambda _: {"command": "other"})])
    reply = Guard(sandbox, meddles).bash("ls")
    assert reply.rewritten is None
    assert "never rewritten" in reply.notice


def test_output_is_replaced_in_its_own_shape(sandbox):
    response = {"stdout": "swordfish", "stderr": ""}
    reply = Guard(sandbox, MASKS).event("PostToolUse", tool_name="Bash", tool_response=response)
    assert (reply.decision, reply.rewritten) == ("pass", {"stdout": "[masked]", "stderr": ""})


def test_advice_is_given_once_to_each_agent_until_it_changes_or_is_compacted_away(sandbox):
    guard = Guard(sandbox, rule("echo", lambda ctx: [advice(ctx.tool.command)]))
    assert [guard.bash(command).verdict for command in "aab"] == ["advise", "pass", "advise"]
    assert guard.bash("a", agent_id="other").verdict == "advise"
    guard.event("SessionStart", source="compact")
    assert guard.bash("a").verdict == "advise"


def test_advice_is_fitted_to_the_cap_in_order_and_the_rest_comes_later(sandbox):
    first = rule("first", lambda _: [advice("x" * 6_000)], order=1)
    second = rule("second", lambda _: [advice("y" * 20_000)], order=2)
    guard = Guard(sandbox, second, first)
    assert set(guard.bash("ls").advice) & set("xy") == {"x"}
    later = guard.bash("ls").advice
    assert later.startswith("Seawall (second)")
    assert len(later) == 10_000


def test_advice_for_the_user_or_at_a_stop_does_not_go_to_the_model(sandbox):
    to_user = rule("to-user", lambda _: [advice("Psst.", audience=Audience.USER)])
    guard = Guard(sandbox, to_user, rule("at-stop", lambda _: [advice("Hm.")], events=(Stop,)))
    assert guard.bash("ls").json == {"systemMessage": "Seawall (to-user): Psst."}
    assert guard.event("Stop").json == {"systemMessage": "Seawall (at-stop): Hm."}


def test_a_crash_silences_no_other_rule_and_the_user_is_told_once(sandbox):
    guard = Guard(sandbox, CRASHES)
    first, second = guard.bash("git push --force"), guard.bash("ls")
    assert first.decision == "deny"
    assert "crashes crashed (ZeroDivisionError" in first.notice
    assert second.json == {}
    assert all("ZeroDivisionError" in json.dumps(entry) for entry in sandbox.journal())


def test_what_a_rule_found_before_it_crashed_stands(sandbox):
    def check(_):
        yield objection("No.")
        raise KeyError

    assert Guard(sandbox, rule("half", check, events=(PreToolUse,))).bash("ls").decision == "deny"


@pytest.mark.parametrize("on_error", ["pass", "ask", "deny"])
def test_on_error(sandbox, on_error):
    guard = Guard(sandbox, CRASHES)
    guard.configure(f'on_error = "{on_error}"')
    assert guard.bash("ls").decision == on_error


def test_a_hold_gives_up_after_three_and_says_so(sandbox):
    guard = Guard(sandbox, HOLDS)
    replies = [guard.event("Stop") for _ in range(5)]
    assert [reply.decision for reply in replies] == ["block"] * 3 + ["pass", "block"]
    assert "Gave up after 3 holds" in replies[3].notice
    assert "Gave up" in sandbox.journal()[3]["findings"][0]["message"]


def test_each_agent_has_its_own_count_of_holds(sandbox):
    guard = Guard(sandbox, HOLDS)
    decisions = [guard.event("SubagentStop", agent_id=agent).decision for agent in "aaaba"]
    assert decisions == ["block"] * 4 + ["pass"]


def test_no_hold_while_background_agents_run(sandbox):
    payload = (DATA / "payloads/Stop.background-running.json").read_bytes()
    assert Guard(sandbox, HOLDS).send(payload).json == {}


def test_an_event_that_is_evaluated_twice_gets_the_same_answer(sandbox):
    guard = Guard(sandbox, HOLDS, rule("says", lambda _: [advice("Hm.")]))
    for payload in (sandbox.payload("Stop"), sandbox.call("Bash", command="ls")):
        replies = [guard.send(payload, event_id="same").json for _ in range(5)]
        assert replies[0]
        assert replies == [replies[0]] * 5
