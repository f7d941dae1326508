import shutil
import time

import pytest


@pytest.fixture
def peer(guard):
    guard.sandbox.git("worktree", "add", "-q", path := guard.sandbox.home / "peer")
    return path


def edit(guard, name="app.py", root=None, session="s1"):
    root = root or guard.sandbox.project
    call = guard.sandbox.call("Write", file_path=str(root / name), content="mine")
    return guard.send(call | {"cwd": str(root), "session_id": session})


def test_an_uncommitted_change_is_told_once_and_leaves_the_peers_index_alone(guard, peer):
    guard.only("peer-edits", "advise")
    index = guard.sandbox.project / ".git/worktrees/peer/index"
    before = index.stat().st_ctime_ns
    assert edit(guard).json == {}
    (peer / "app.py").write_text("theirs\n")
    assert f"app.py has also been changed in the worktree {peer} (peer)" in edit(guard).advice
    assert edit(guard).json == {}
    assert guard.verdict("sed -i s/a/b/ app.py") == "advise"
    assert guard.verdict("cat app.py ../peer/app.py") == "pass"
    assert index.stat().st_ctime_ns == before


def test_a_commit_counts_until_it_is_merged(guard, peer):
    sandbox = guard.sandbox
    (peer / "app.py").write_text("theirs\n")
    sandbox.git("commit", "-qam", "Change", cwd=peer)
    assert edit(guard).verdict == "advise"
    sandbox.git("merge", "-q", "peer")
    sandbox.write("app.py", "theirs, and more\n")
    assert edit(guard, session="s2").verdict == "pass"


def test_the_main_checkout_is_a_peer_too(guard, peer):
    guard.sandbox.write("app.py", "changed in main\n")
    assert "(main)" in edit(guard, root=peer).advice


def test_new_and_deleted_files_count(guard, peer):
    guard.sandbox.write(peer / "lib/new.py", "theirs")
    (peer / "app.py").unlink()
    assert [edit(guard, name).verdict for name in ("lib/new.py", "app.py")] == ["advise"] * 2


def test_our_own_changes_touched_files_and_ignored_files_do_not(guard, peer):
    sandbox = guard.sandbox
    sandbox.write("app.py", "ours\n")
    sandbox.git("commit", "-qam", "Ours")
    (peer / "app.py").touch()
    sandbox.write(peer / "build/out", "theirs")
    assert [edit(guard, name).json for name in ("app.py", "build/out", "other.py")] == [{}] * 3


def test_an_idle_or_missing_worktree_is_not_live(guard, peer, monkeypatch):
    (peer / "app.py").write_text("theirs\n")
    with monkeypatch.context() as patch:
        later = time.time() + 25 * 3600
        patch.setattr(time, "time", lambda: later)
        assert edit(guard).json == {}
    shutil.rmtree(peer)
    assert edit(guard).json == {}
