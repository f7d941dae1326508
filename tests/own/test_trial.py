import pytest

from seawall.api import Mode, Rule, Stop, objection
from seawall.rules.git.protect_main import ProtectMain
from seawall.rules.safety.destructive_git import DestructiveGit
from seawall.rules.safety.secret_files import SecretFiles
from seawall.testing import Trial


class SecondThoughts(Rule):
    id = "second-thoughts"
    events = (Stop,)
    mode = Mode.ENFORCE

    patience: int = 1

    def check(self, ctx):
        if ctx.session_state(self.id).count("stops") / self.patience <= 1:
            yield objection("Look again.")


def test_built_in_rules_can_be_tried_too(sandbox):
    assert Trial(DestructiveGit).shell("git reset --hard").verdict == "deny"
    assert Trial(DestructiveGit).shell("git status").verdict == "pass"
    assert Trial(DestructiveGit, mode="advise").shell("git reset --hard").verdict == "advise"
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
