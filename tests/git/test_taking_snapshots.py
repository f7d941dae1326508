"""When the `snapshot` rule takes one, and how long it is kept. Commands here are never run."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from seawall.core.errors import SeawallError
from seawall.git.snapshots import saving
from tests.git.support import (
    prompt,
    snapshots,
)
from tests.support import cases

COMMANDS = cases(
    saved="""
        rm app.py
        echo x > app.py
        sed -i s/a/b/ *.py
        mv app.py other.py
        chmod -R 777 .
        find . -name '*.py' -delete
        rm -rf "$TARGET"
        git checkout -- .
        git stash
        python3.12 tools/migrate.py
        node -e "fs.rmSync('src')"
        uv run python - <<'X'⏎print(1)⏎X
        ./scripts/tidy
        bash cleanup.sh
        npx jscodeshift -t x.js src
        npx prettier -w .
        ruff check --fix
        npx react-codemod rename src
        go run ./tools/tidy
        source tidy.sh
        gh pr checkout 3 --force
        make clean
        npm run lint:fix
        npm run redo
        tar xf backup.tar
    """,
    unsaved="""
        ls -la && cat app.py 2>/dev/null
        cd src && npm test -- --runInBand 2>&1 | tail -20
        python -m pytest -q
        .venv/bin/pytest -q
        bash -c 'git status'
        git commit -m 'rm -rf src'
        git stash list
        git checkout -b topic
        echo x > new.txt
        mkdir -p src && touch app.py
        rm -rf /tmp/elsewhere
        ruff format --check
        source .venv/bin/activate
        cargo build
        ssh host rm -rf app.py
    """,
)


def test_which_commands_take_one(guard):
    guard.only("snapshot", "observe")
    guard.sandbox.write("package.json", {"scripts": {"redo": "rm app.py", "test": "jest"}})
    refs = guard.sandbox.project / ".git/refs/seawall/snapshots/main"
    for command, verdict in COMMANDS:
        guard.sandbox.write("app.py", command)
        had = len(list(refs.glob("*")))
        assert guard.bash(command).json == {}
        assert len(list(refs.glob("*"))) - had == (verdict == "saved"), command


@pytest.mark.slow
def test_none_is_taken_if_nothing_changed_or_in_a_trial(guard):
    sandbox = guard.sandbox
    sandbox.seawall("check", "rm app.py")
    assert snapshots(sandbox) == []
    sandbox.write("new.py", "1")
    prompt(guard, "use token=hunter2hunter2")
    sandbox.write("new.py", "1")
    sandbox.write("build/out", "ignored")
    sandbox.git("add", "new.py")
    sandbox.git("pack-refs", "--all")
    guard.bash("rm app.py")
    assert [s.facts.text for s in snapshots(sandbox)] == ["use token=[redacted]"]
    sandbox.write("new.py", "2")  # the same size, and perhaps the same time
    guard.bash("rm app.py")
    assert [s.facts.before for s in snapshots(sandbox)] == ["command", "prompt"]


def test_ordinary_pushes_and_clones_carry_none(guard):
    sandbox = guard.sandbox
    sandbox.write("draft.py", "private")
    prompt(guard)
    sandbox.git("init", "-q", "--bare", remote := sandbox.root / "remote.git")
    for what in ("main", "--all", "--tags", "--follow-tags"):
        sandbox.git("push", "-q", remote, what, *(["main"] if what == "--follow-tags" else []))
    assert sandbox.git("for-each-ref", "--format=%(refname)", cwd=remote) == "refs/heads/main\n"
    assert sandbox.run("git", "cat-file", "-e", snapshots(sandbox)[0].commit, cwd=remote).returncode


def test_one_ages_from_when_it_was_replaced(guard, monkeypatch):
    guard.configure("[rules.snapshot]\nkeep = 3")
    start = time.time_ns()

    def kept_after(text, day):
        monkeypatch.setattr(saving.time, "time_ns", lambda: start + int(day * 86_400e9))
        guard.sandbox.write("app.py", text)
        prompt(guard, text)
        return "".join(s.facts.text for s in snapshots(guard.sandbox))

    days = {"a": 0, "b": 30, "c": 38, "d": 39, "e": 40}
    assert [kept_after(*each) for each in days.items()] == ["a", "ba", "cb", "dcb", "edc"]


def test_lost_refs_a_torn_memo_and_a_locked_index_cost_nothing(guard, monkeypatch):
    monkeypatch.setattr(saving, "_CLOCK_GRAIN", -(10**12))  # trust every timestamp
    sandbox, git_dir = guard.sandbox, guard.sandbox.project / ".git"
    sandbox.write("new.py", "work")
    prompt(guard)
    shutil.rmtree(git_dir / "refs/seawall")
    sandbox.git("gc", "-q", "--prune=now")
    (git_dir / "index.lock").touch()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: prompt(guard), range(4)))
    (git_dir / "seawall/snapshot-1").write_bytes(b"{\x00")
    prompt(guard)
    assert [sandbox.git("show", f"{s.commit}:new.py") for s in snapshots(sandbox)] == ["work"] * 2


def test_a_failure_is_recorded_and_asks_only_if_so_configured(guard):
    guard.sandbox.write(".git/index", "broken")
    assert guard.bash("rm app.py").json == {}
    assert "No snapshot of" in json.dumps(guard.sandbox.journal())
    assert guard.only("snapshot", "ask").verdict("rm app.py") == "ask"


def test_a_sweep_leaves_the_snapshots_of_a_newer_release(guard):
    sandbox, series = guard.sandbox, "refs/seawall/snapshots/main"
    for name, version in enumerate((1, 2, 1, 1), 1):
        facts = json.dumps({"version": version})
        commit = sandbox.git("commit-tree", "HEAD^{tree}", "-m", "Snapshot", "-m", facts)
        sandbox.git("update-ref", f"{series}/{name}", commit.strip())
    prompt(guard)
    kept = sandbox.git("for-each-ref", "--format=%(refname:lstrip=4)", series).split()
    assert [name for name in kept if len(name) == 1] == ["2", "4"]


def test_a_newer_format_is_refused(sandbox):
    commit = sandbox.git("commit-tree", "HEAD^{tree}", "-m", "Snapshot", "-m", '{"version": 2}')
    sandbox.git("update-ref", "refs/seawall/snapshots/main/1", commit.strip())
    with pytest.raises(SeawallError, match="newer Seawall"):
        snapshots(sandbox)
