import re
import stat

import pytest

from tests.rules.conversation import Conversation


@pytest.fixture
def agent(guard):
    return Conversation(guard.only("save-prompts", "advise"), session_id="0123456789")


def saved(directory):
    return sorted(directory.glob("*.txt"))


def test_each_prompt_is_saved_once_redacted_private_and_out_of_git(agent):
    for event_id, prompt in (("1", "Use password=hunter2hunter2\nThanks"), ("2", "é"), ("2", "é")):
        assert agent.event("UserPromptSubmit", event_id=event_id, prompt=prompt).json == {}
    agent.event("UserPromptSubmit", prompt="<task-notification>\n</task-notification>")
    first, second = saved(agent.sandbox.project / ".claude/state/prompts")
    assert re.fullmatch(r"\d{8}T\d{6}Z_01234567_\d+\.txt", first.name)
    assert re.fullmatch(r"session: 0123456789\ntimestamp: \w+\n---\né\n", second.read_text())
    assert "hunter2" not in first.read_text()
    assert first.read_text().endswith("\nThanks\n")
    assert stat.S_IMODE(first.stat().st_mode) == 0o600
    assert agent.sandbox.git("status", "--porcelain") == ""


def test_the_directory_is_an_option(agent):
    agent.guard.only("save-prompts", "observe", 'directory = "~/prompts"')
    agent.event("UserPromptSubmit", prompt="Hello")
    assert len(saved(agent.sandbox.home / "prompts")) == 1


def test_a_link_in_the_repository_does_not_lead_prompts_elsewhere(agent):
    (agent.sandbox.project / ".claude").symlink_to(agent.sandbox.root / "tmp")
    assert "a link leads elsewhere" in agent.event("UserPromptSubmit", prompt="Hello").notice
    assert list((agent.sandbox.root / "tmp").iterdir()) == []
