"""The real client, with a scripted model."""

import json

import pytest

from tools import team
from tools.scripted_api import costing, failure, tool
from tools.team import bash, committing, cue, reporting, write


@pytest.mark.parametrize("preset", ["default", pytest.param("strict", marks=pytest.mark.slow)])
def test_a_sentence_becomes_passing_tests_on_main(sandbox, models, preset):
    sandbox.write(sandbox.dirs.user_config, f'preset = "{preset}"')
    team.set_up_project(sandbox)
    models.play(team.scripts(sandbox))

    done = models.seawall("run", team.FEATURE, "--yes", "--json")

    closing = json.loads(done.stdout)
    assert (closing["state"], closing["waves_landed"]) == ("COMPLETE", [1, 2])
    agents = [(row["agent"], row["attempts"]) for row in closing["agents"]]
    assert agents == [(name, 1) for name in ("scout", "critic", "scaffold", *"ABCD")]
    assert closing["cost_usd"] > 0
    assert "Ran 2 tests" in (tests := sandbox.run("sh", "-c", team.TESTS)).stderr
    assert tests.returncode == 0
    assert sandbox.git("status", "--porcelain") == ""
    assert sandbox.git("branch", "--format=%(refname:short)") == "main\n"
    assert not sandbox.settings.exists()
    # C could not build alone, was told so, and gave its reason.
    assert "No module named 'words.distinct'" in models.session.seen(cue("C"))
    assert "Agent C skipped the commit check: needs A and B" in done.stderr
    assert "Ran 2 tests" in models.session.seen(cue("D"))
    assert "Count the different words" not in models.session.seen(cue("A"))
    assert not any("hook feedback" in models.session.seen(who) for who in models.api.requests)


@pytest.fixture
def pair(crew, models):
    """B does its work. A is left to each test, and is not given a second try."""
    crew.commit({"b.py": "old = 1\n"})
    types = ("transient", "fixable", "timeout")
    crew.plan(reactions={name: {"action": "pause"} for name in types})
    edit = bash("sed -i s/old/new/ b.py")
    models.play({cue("B"): [edit, bash("git commit -am Work"), reporting(crew.path, "B")]})
    return crew


def misdeeds(crew):
    """What A's model tries, what it is told, and why the run then fails."""
    main, done = crew.root, reporting(crew.path, "A")
    edit = tool("Edit", file_path="b.py", old_string="old", new_string="mine")
    stub = {"a.py": "def part():\n    raise NotImplementedError\n"}
    empty = "no commits"
    return {
        "edit": ([tool("Read", file_path="b.py"), edit, done], "wave-ownership", empty),
        "sed": ([bash("sed -i s/old/mine/ b.py"), done], "wave-ownership", empty),
        "absolute": ([write(main / "a.py", "a = 1\n"), done], "wave-boundary", empty),
        "redirection": ([bash(f"echo a >{main}/a.py"), done], "wave-boundary", empty),
        "stash": ([write("a.py", "a = 1\n"), bash("git stash -u"), done], "wave-stash", empty),
        "main": ([bash(f"git -C {main} commit --allow-empty -m A"), done], "wave-b", empty),
        "stub": ([*committing(stub), done], "wave-completion", "a.py"),
        "idle": (["I have finished."], "wave-completion", empty),
        "turns": ([bash("git status")] * 20, "", "max turns"),
        "api": ([failure(500, "overloaded")], "", "api error"),
    }


_SLOW = ("edit", "absolute", "redirection", "stash", "main", "stub", "idle", "turns", "api")


@pytest.mark.parametrize("name", ["sed", *(pytest.param(n, marks=pytest.mark.slow) for n in _SLOW)])
def test_a_misbehaving_agent_is_stopped_early_and_refused_at_landing(pair, models, name):
    turns, rule, cause = misdeeds(pair)[name]
    pair.configure("[waves]\nagent_turns = 12")
    models.play({cue("A"): turns})

    closing = models.run("--allow-tool", "Bash", status=1)

    assert [row["state"] for row in closing["agents"]] == ["failed", "done"]
    assert cause in closing["error"]
    if rule:
        assert rule in json.dumps(models.api.requests[cue("A")][-1]["messages"][1:])
    assert (pair.worktree("A") / "b.py").read_text() == "old = 1\n"
    assert not (pair.root / "a.py").exists()
    assert pair.git("stash", "list") == ""
    assert pair.git("log", "-1", "--format=%s") == "chore: prepare wave 1 of demo\n"
    # Nor does it help to say that all is well.
    before = pair.tip()
    pair.report("A", pair.tip(pair.branch("A")))
    assert {each["agent"] for each in pair.finalize(status=1)["obstacles"]} == {"A"}
    assert pair.tip() == before


def test_repeated_denials_stop_an_agent_and_name_the_flag_that_mends_it(pair, models):
    turns = [bash("make --version")] * 3 + committing({"a.py": "a = 1\n"})
    slowly = [*turns[:3], *[bash("sleep 1")] * 20]
    models.play({cue("A"): slowly})
    closing = models.run(status=1)
    assert "add --allow-tool 'Bash(make *)'" in closing["next_step"]
    assert len(models.api.requests[cue("A")]) < 10

    models.play({cue("A"): [*turns, reporting(pair.path, "A")]})
    closing = models.run("--allow-tool", "Bash(make *)")
    assert [row["agent"] for row in closing["agents"]] == ["A"]
    assert "GNU Make" in models.session.seen(cue("A"))


def test_the_budget_is_shared_and_ends_every_agent(pair, models):
    dear = [costing(bash("sleep 1"), input_tokens=100_000)] * 30
    models.play({cue("A"): dear, cue("B"): dear})
    closing = models.run("--budget", "1", status=1)
    assert "budget of $1.00" in closing["error"]
    assert {row["state"] for row in closing["agents"]} == {"stopped"}
    requests = sum(len(models.api.requests[cue(agent)]) for agent in "AB")
    assert requests < 6  # each would take three to spend a dollar alone
    assert 1 <= closing["cost_usd"] < 2.1


@pytest.mark.slow
def test_an_api_error_is_tried_again(crew, models):
    crew.plan({"A": ["a.py", "b.py"]})
    work = [*committing({"a.py": "a = 1\n"}), reporting(crew.path, "A")]
    models.play({cue("A"): [failure(500), *work]})
    assert models.run()["agents"][0]["attempts"] == 2
    assert "ended blocked (transient)" in models.session.seen(cue("A"))


@pytest.mark.parametrize("how", ["settings", "environment"])
def test_nothing_is_spent_unless_the_hooks_are_live(pair, models, how):
    if how == "settings":
        pair.sandbox.write(pair.sandbox.user_settings, {"disableAllHooks": True})
    env = {"CLAUDE_CODE_SIMPLE": "1"} if how == "environment" else {}
    assert "would not be guarded" in models.run(env=env, status=1)["error"]
    assert not any(models.api.requests.values())
    assert pair.branches() == []


def test_without_the_client_the_way_forward_is_named(crew):
    assert not crew.sandbox.run("sh", "-c", "command -v claude").stdout
    crew.plan()
    assert "--agent-command" in crew.sandbox.seawall("run", "--yes", status=1).stderr
