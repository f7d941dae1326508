import pytest

from tests.support import BY_COMMAND, json_lines

CORPUS = json_lines("commands.jsonl")
POLICIES = {"destructive": "", "no-publish": '[rules.no-publish]\nmode = "enforce"\n'}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("on_disk", [True, False], ids=["real project in temp", "no such project"])
def test_every_labelled_command_gets_its_label(guard, policy, on_disk):
    guard.configure(BY_COMMAND + POLICIES[policy])
    home = str(guard.sandbox.home) if on_disk else "/home/user"
    labels = {c["command"]: c["expect"] for c in CORPUS if c["policy"] == policy}

    def decide(command):
        command = command.replace("/home/user", home)
        return guard.bash(command, cwd=f"{home}/project", env={"HOME": home}).decision

    assert len(labels) > 60
    assert {command: decide(command) for command in labels} == labels


def test_shell_idioms_get_no_word(shared_guard):
    verdicts = {i["name"]: shared_guard.verdict(i["command"]) for i in json_lines("idioms.jsonl")}
    assert verdicts == dict.fromkeys(verdicts, "pass")


def test_no_idiom_hides_a_command_after_it(shared_guard):
    shared_guard.configure(BY_COMMAND)
    for idiom in json_lines("idioms.jsonl"):
        assert shared_guard.verdict(idiom["command"] + "\ngit stash clear") == "deny", idiom
