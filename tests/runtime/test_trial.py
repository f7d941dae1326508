import pytest

from seawall import api
from seawall.api import Mode, PreToolUse, Rule, Stop, advice, objection, question, rewrite
from seawall.rules.git.protect_main import ProtectMain
from seawall.rules.safety.destructive_git import DestructiveGit
from seawall.rules.safety.secret_files import SecretFiles
from seawall.testing import Trial
from tests.support import Guard


class SecondThoughts(Rule):
    id = "second-thoughts"
    events = (Stop,)
    mode = Mode.ENFORCE

    patience: int = 1

    def check(self, ctx):
        if ctx.session_state(self.id).count("stops") / self.patience <= 1:
            yield objection("Look again.")


def test_built_in_rules_can_be_tried_too(sandbox):
    assert Trial(DestructiveGit).shell("git push --force").verdict == "deny"
    assert Trial(DestructiveGit).shell("git status").verdict == "pass"
    assert Trial(DestructiveGit, mode="advise").shell("git push --force").verdict == "advise"
    assert Trial(SecretFiles).read(".env").verdict == "ask"
    assert "main" in Trial(ProtectMain, project=sandbox.project).shell("git commit").text


def test_a_trial_is_one_session_and_skips_what_the_rule_does_not_want():
    trial = Trial(SecondThoughts)
    assert trial.shell("ls").verdict == "pass"
    assert [trial.event(Stop()).verdict for _ in range(2)] == ["deny", "pass"]


def test_mistakes_are_raised():
    with pytest.raises(ZeroDivisionError):
        Trial(SecondThoughts, options={"patience": 0}).event(Stop())
    with pytest.raises(TypeError, match="no option `patients`"):
        Trial(SecondThoughts, options={"patients": 2})


def rule_that_says(finding, event=PreToolUse, **more):
    declared = {"id": "mine", "events": (event,), "mode": Mode.ENFORCE}
    return type("Mine", (Rule,), {**declared, "check": lambda *_: [finding], **more})


@pytest.mark.parametrize("finding", [advice("Mind."), question("Sure?"), objection("No.")], ids=str)
@pytest.mark.parametrize(
    "event", ["PreToolUse", "PostToolUse", "SessionStart", "SessionEnd", "UserPromptSubmit", "Stop"]
)
def test_a_trial_agrees_with_the_hook_event_after_event(sandbox, event, finding):
    kind = getattr(api, event)
    rule = rule_that_says(finding, kind)
    trial, guard = Trial(rule), Guard(sandbox, rule).only("mine")

    def hooks_verdict():
        reply = guard.event(event)
        if reply.decision != "pass":
            return reply.decision.replace("block", "deny")
        return "advise" if reply.advice or reply.notice else "pass"

    assert [trial.event(kind()).verdict for _ in range(5)] == [hooks_verdict() for _ in range(5)]


def test_a_rewrite_is_applied_to_what_the_host_would_send():
    shout = rewrite("Louder.", lambda given: given | {"content": given["content"].upper()})
    assert Trial(rule_that_says(shout)).edit("a.txt", "hello").verdict == "rewrite"
    with pytest.raises(KeyError):
        Trial(rule_that_says(shout)).read("a.txt")
    result = Trial(rule_that_says(shout)).shell("ls")
    assert result.verdict == "pass"
    assert "never rewritten" in result.text


def test_conclude_is_called_and_variables_count():
    heard = []
    rule = rule_that_says(
        objection("No."),
        mode=Mode.ADVISE,
        switch="MINE",
        conclude=lambda _self, _ctx, outcome: heard.append(outcome.decision),
    )
    assert Trial(rule).shell("ls").verdict == "advise"
    assert Trial(rule, env={"MINE": "1"}).shell("ls").verdict == "deny"
    assert heard == ["pass", "deny"]
    with pytest.raises(ZeroDivisionError):
        Trial(rule_that_says(advice("Mind."), conclude=lambda *_: 1 / 0)).shell("ls")
