import json

import pytest

from seawall.core import events
from seawall.core.tools import FileEdit, Tool
from seawall.hosts.claude.payloads import read_event
from tests.support import DATA


def event(name):
    return read_event((DATA / "payloads" / f"{name}.json").read_bytes(), {}, "/")


@pytest.mark.parametrize("path", sorted((DATA / "payloads").iterdir()), ids=lambda path: path.stem)
def test_each_captured_payload_has_its_own_type_and_keeps_its_fields(path):
    payload, found = json.loads(path.read_text()), event(path.stem)
    is_notification = "task-notification" in path.stem
    assert type(found).__name__ == ("TaskNotification" if is_notification else found.name)
    for field in set(found.__struct_fields__) & set(payload) - {
        "name",
        "context_window",
        "tool_calls",
    }:
        assert getattr(found, field) == payload[field] or payload[field] is None


def test_fields_that_are_derived():
    assert event("PreToolUse.Bash").context_window == 1_000_000
    assert event("Stop.background-running").running_agents == ("ab293dbfd96c966e2",)
    assert event("WorktreeCreate").worktree_name == "agent-a7199755b6fa53175"
    assert [call.command for call in event("PostToolBatch").tool_calls] == ["echo hi"]
    assert isinstance(event("PreSkillShellCommand"), events.PreToolUse)


@pytest.mark.parametrize(
    ("name", "kind", "subject"),
    [
        ("Bash", Tool.SHELL, "echo hi"),
        ("Read", Tool.READ, "/home/user/project/a.txt"),
        ("NotebookEdit", Tool.EDIT, "/home/user/project/n.ipynb"),
        ("Grep", Tool.SEARCH, "hello"),
        ("Skill", Tool.SKILL, "greet"),
        ("Agent", Tool.AGENT, "general-purpose"),
    ],
)
def test_tools(name, kind, subject):
    tool = event(f"PreToolUse.{name}").tool
    assert (tool.kind, tool.subject) == (kind, subject)


def test_edits():
    assert event("PreToolUse.Write").tool.edits == (FileEdit("/home/user/project/b.txt", "new\n"),)
    assert event("PreToolUse.Edit").tool.edits[0].apply("hello hello") == "bye hello"
