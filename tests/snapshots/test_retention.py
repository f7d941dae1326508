"""What is kept, for how long, and in how much room."""

import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from seawall.core.errors import SeawallError
from tests.snapshots.support import bytes_in, call, edit, printed, prompt, restore, snapshots

MB = 2**20


@pytest.fixture
def set_day(monkeypatch):
    now = time.time_ns
    return lambda day: monkeypatch.setattr(time, "time_ns", lambda: now() + int(day * 86_400e9))


def test_one_ages_from_when_it_was_replaced(guard, set_day):
    guard.configure("[rules.snapshot]\nkeep = 3")

    def kept_after(text, day):
        set_day(day)
        guard.sandbox.write("app.py", text)
        prompt(guard, text)
        return "".join(s.text for s in snapshots(guard.sandbox))

    days = {"a": 0, "b": 30, "c": 38, "d": 39, "e": 40}
    assert [kept_after(*each) for each in days.items()] == ["a", "ba", "cb", "dcb", "edc"]


def test_the_last_copy_of_a_removed_file_stays_for_its_days_and_no_longer(guard, set_day):
    sandbox = guard.sandbox
    guard.configure("[rules.snapshot]\nkeep = 3\nmax_disk_mb = 6")
    draft = sandbox.write("src/draft.py", content := os.urandom(MB))
    with call(guard, "rm src/draft.py"):
        draft.unlink()
    for turn in range(30):
        set_day(turn / 5)
        edit(guard, "app.py", str(turn))
        with call(guard, "make test"):
            sandbox.write("dev.db", os.urandom(MB))
    (holder,) = (s for s in snapshots(sandbox) if s.removed)
    assert (
        printed(sandbox, "src/draft.py") == printed(sandbox, "src/draft.py", holder.id) == content
    )
    assert len(snapshots(sandbox)) <= 5
    set_day(7.1)
    prompt(guard)
    with pytest.raises(SeawallError, match="No snapshot holds"):
        printed(sandbox, "src/draft.py")


def test_intermediate_versions_go_first_and_the_budget_holds(guard):
    sandbox = guard.sandbox
    guard.configure("[rules.snapshot]\nmax_disk_mb = 8")
    secret, versions = sandbox.write(".env", "KEY=1"), [os.urandom(MB) for _ in range(25)]
    for turn, content in enumerate(versions):
        sandbox.write("model.bin", content)
        time.sleep(0.03)  # so that its times count
        with call(guard, f"./train {turn}") as replies:
            secret.write_text(f"KEY=lost{turn}")
        assert replies[0].json == {}
        assert bytes_in(f"{sandbox.dirs.snapshots}/chunks") < 8 * MB
    ids = [each.id for each in reversed(snapshots(sandbox))]
    for turn in (0, 23, 24):
        assert printed(sandbox, "model.bin", ids[turn]) == versions[turn]
    done = restore(sandbox, name=ids[5])
    assert (done.changed, secret.read_text()) == ([".env"], "KEY=lost4")
    assert "dropped to make room" in done.skipped["model.bin"]


def test_a_changed_page_costs_a_chunk_and_not_the_file(guard):
    content, chance = bytearray(os.urandom(8 * MB)), random.Random(0)
    for _ in range(10):
        content[chance.randrange(len(content))] ^= 1
        guard.sandbox.write("dev.bin", bytes(content))
        prompt(guard)
    assert bytes_in(f"{guard.sandbox.dirs.snapshots}/chunks") <= 10.25 * MB


def test_an_idle_project_makes_room_but_a_removed_one_keeps_its_last_copies(guard, set_day):
    sandbox = guard.sandbox
    guard.configure("[rules.snapshot]\nmax_disk_mb = 10")
    files = {name: sandbox.write(sandbox.home / name / "big", os.urandom(3 * MB)) for name in "ab"}
    for file in files.values():
        guard.event("UserPromptSubmit", prompt="go", cwd=str(file.parent))
    content = files["a"].read_bytes()
    shutil.rmtree(files["a"].parent)
    set_day(2)
    sandbox.write("own", os.urandom(4 * MB))
    assert guard.bash("rm own").json == {}
    assert printed(sandbox, files["a"]) == content
    sandbox.write("more", os.urandom(4 * MB))
    assert "more (snapshots have used their 10 MB)" in guard.bash("rm more").reason
    assert "have used their 10 MB" in sandbox.seawall("doctor", status=1).stdout


def holds(sandbox, text):
    files = (path for path in Path(sandbox.dirs.snapshots).rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


def test_forgetting_leaves_no_byte_behind(guard):
    sandbox = guard.sandbox
    other = sandbox.write(sandbox.home / "other/notes", "another project's")
    guard.event("UserPromptSubmit", prompt="go", cwd=str(other.parent))
    for text in ("KEY=hunter2", "KEY=hunter2" * 10_000):
        secret = sandbox.write("config/.env", text)
        prompt(guard, "a private prompt")
    outside = sandbox.write(sandbox.home / ".profile", "from outside")
    guard.bash(f"rm {outside} config/.env")
    secret.unlink()
    assert holds(sandbox, "hunter2")
    done = sandbox.seawall("restore", "--forget", "config/.env", "--yes", "--json")
    assert (json.loads(done.stdout), holds(sandbox, "hunter2")) == ({"erased": 1}, False)
    assert printed(sandbox, "app.py") == b"print('hello')\n"

    sandbox.seawall("init", "--yes")
    assert "Snapshots stay in" in sandbox.seawall("uninstall", "--yes").stdout
    sandbox.seawall("restore", "--forget", "--yes")
    texts = ("hello", "a private prompt", "from outside", "another project's")
    assert [holds(sandbox, text) for text in texts] == [False, False, False, True]
    assert (guard.bash("rm app.py").json, printed(sandbox, "app.py")) == ({}, b"print('hello')\n")
