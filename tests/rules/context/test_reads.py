"""large-reads, repeat-reads and image-reads."""

import os

import pytest

from tests.support import cases

LIMIT = 10 * 2**20


@pytest.fixture
def reader(only):
    agent = only("large-reads")
    for name, size in {"big.log": LIMIT + 1, "edge.txt": LIMIT, "big.pdf": LIMIT + 1}.items():
        os.truncate(agent.sandbox.write(name, ""), size)
    return agent


@pytest.mark.parametrize(
    ("command", "verdict"),
    cases(
        deny="""
        cat big.log
        cat app.py *.log
        cd .git && less ../big.log
        cat < big.log
        cat big.log | sort | cat
        bash -c 'cat big.log'
        tail -n +2 big.log
        head -n -1 big.log
        head -c 20M big.log
        cat clip.MP4
        head -n 3 backup.tar.gz
        tail app.sqlite
        """,
        pass_="""
        cat edge.txt
        cat missing.log
        head big.log
        head -n 100 big.log
        tail -50 big.log
        tail -c 2k big.log
        head -c 20M edge.txt
        head -c 16 clip.mp4
        cat big.log | grep ERROR
        cat big.log | head
        cat big.log > copy.log
        cat backup.tar.gz | tar tz
        wc -l big.log
        file clip.mp4
        echo cat big.log
        ssh box cat big.log
        """,
    ),
)
def test_large_and_binary_files_from_the_shell(reader, command, verdict):
    assert reader.bash(command).verdict == verdict


def test_large_and_binary_files_by_the_read_tool(reader):
    assert "10,485,761 bytes" in reader.read("big.log").reason
    assert reader.read("big.log", offset=5).verdict == "deny"
    assert "binary" in reader.read("lib.so", limit=5).reason
    assert reader.read("big.log", offset=5, limit=100).json == {}
    assert [reader.read(name).json for name in ("edge.txt", "big.pdf", "a.png")] == [{}] * 3


def test_the_size_and_the_endings_are_options(only):
    agent = only("large-reads", options='max_bytes = 5\nbinary = [".dat"]')
    assert [agent.read(n).verdict for n in ("app.py", "a.dat", "a.db")] == ["deny", "deny", "pass"]


def test_a_repeated_read_is_refused_and_a_second_try_passes(only):
    agent = only("repeat-reads")
    assert [agent.read("app.py").verdict for _ in range(4)] == ["pass", "deny", "pass", "deny"]


def test_a_read_counts_for_its_agent_and_its_range(only):
    agent = only("repeat-reads")
    spans = ({}, {"limit": 5}, {"offset": 5}, {"offset": 5, "limit": 5}, {"pages": "1-2"})
    for each in (agent, agent.subagent()):
        assert {each.read("app.py", **span).verdict for span in spans} == {"pass"}
        assert {each.read("app.py", **span).verdict for span in spans} == {"deny"}


@pytest.mark.parametrize(
    "between",
    [
        lambda agent: agent.sandbox.write("notes.txt", "changed"),
        lambda agent: agent.event("PreCompact", trigger="auto"),
        lambda agent: agent.event("SessionStart", source="compact"),
        lambda agent: agent.event("SessionStart", source="clear"),
        lambda agent: agent.fields.update(session_id=os.urandom(4).hex()),
    ],
    ids=["change", "before compaction", "after compaction", "clear", "restart of a loop"],
)
def test_a_change_or_a_lost_context_lets_it_be_read_again(only, between):
    agent = only("repeat-reads", env={"CLAUDE_LOOP_PID": "7"})
    path = agent.sandbox.write("notes.txt", "first draft")
    agent.read(path)
    between(agent)
    assert agent.read(path).json == {}


def test_failed_reads_and_the_hosts_own_files_do_not_count(only):
    agent = only("repeat-reads")
    agent.before("Read", file_path="app.py")
    agent.fail("Read", file_path="app.py")
    assert agent.read("app.py").json == {}
    memory = agent.sandbox.write(agent.sandbox.home / ".claude/projects/p/memory/MEMORY.md", "x")
    assert [agent.read(memory).json for _ in range(2)] == [{}, {}]


def test_a_second_image_is_for_a_subagent(only):
    agent = only("image-reads")
    names = ("a.png", "app.py", "b.JPG", "doc.pdf", "c.svg")
    assert [agent.read(name).verdict for name in names] == ["pass", "pass", "deny", "pass", "deny"]
    assert {agent.subagent().read(name).verdict for name in names} == {"pass"}
    agent.event("SessionStart", source="compact")
    assert agent.read("b.JPG").json == {}


def test_images_of_one_turn_count_at_once_and_a_failed_one_does_not(only):
    agent = only("image-reads", options="limit = 2")
    assert [agent.before("Read", file_path=f"{n}.png").verdict for n in "abcd"].count("deny") == 2
    agent.fail("Read", file_path="a.png")
    assert [agent.read(f"{name}.png").verdict for name in "cd"] == ["pass", "deny"]
