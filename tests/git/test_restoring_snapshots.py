"""Restoring snapshots. The tests do the harm, not the commands."""

import json
import random
import shutil
import stat
import sys
from pathlib import Path

import pytest

from seawall.core.errors import SeawallError
from tests.git.support import (
    files_in,
    mid_merge,
    plain,
    prompt,
    restore,
    sha256,
    snapshots,
    unborn,
    worktree,
)
from tools.client import run_session
from tools.scripted_api import tool

ODD_NAME = "c" if sys.platform == "darwin" else "c\udcff"  # macOS takes only UTF-8
MODES = [0o644, 0o644, 0o755, 0o600, 0o664, 0o750]


@pytest.mark.parametrize("situation", [plain, unborn, sha256, worktree, mid_merge])
def test_every_byte_comes_back_and_git_is_as_it_was(guard, situation):
    sandbox = guard.sandbox
    root = situation(sandbox)
    looks = ("ls-files -s", "stash list", "branch -av", "status --porcelain")
    before = files_in(root), [sandbox.git(*look.split(), cwd=root) for look in looks]
    assert guard.bash("rm -rf src", cwd=str(root)).json == {}
    shutil.rmtree(root / "src")
    guard.event("UserPromptSubmit", prompt="What have you done?", cwd=str(root))
    restore(sandbox, root=root)
    assert (files_in(root), [sandbox.git(*look.split(), cwd=root) for look in looks]) == before
    sandbox.git("fsck", "--no-dangling", cwd=root)


@pytest.mark.slow
@pytest.mark.parametrize("situation", [plain, unborn, worktree, mid_merge])
@pytest.mark.parametrize(
    "harm", ["rm -rf src", "python3 -c \"import shutil; shutil.rmtree('src')\""]
)
def test_in_the_real_client(sandbox, situation, harm):
    root = situation(sandbox)
    sandbox.seawall("init", "--yes")
    before = {}

    def do_harm():
        before.update(files_in(root))
        return tool("Bash", command=harm)

    late = tool("Write", file_path=str(root / "src/late.py"), content="after the prompt\n")
    path = f"{sandbox.env['PATH']}:{Path(sandbox.python).parent}"
    session = run_session(sandbox, [late, do_harm], cwd=root, env={"PATH": path})
    assert not (root / "src").exists()
    assert "Seawall" not in session.seen() + session.notices
    sandbox.seawall("restore", "--last", "--yes", cwd=root)
    assert "src/late.py" in before
    assert files_in(root) == before


@pytest.mark.parametrize("harm", [lambda m: m | 0o066, lambda m: m & ~0o222, lambda m: m & 0o700])
def test_permissions_come_back_though_git_sees_no_change(guard, harm):
    sandbox = guard.sandbox
    before = files_in(plain(sandbox))
    prompt(guard)
    for name, (mode, _) in before.items():
        if not stat.S_ISLNK(mode):
            (sandbox.project / name).chmod(harm(mode))
    harmed = files_in(sandbox.project)
    prompt(guard, "What have you done?")
    saved = restore(sandbox).present.id
    assert files_in(sandbox.project) == before
    restore(sandbox, name=saved, exact=True)
    assert files_in(sandbox.project) == harmed


def test_an_empty_directory_comes_back_by_name_and_replaces_no_file(guard):
    sandbox = guard.sandbox
    for name in ("logs", "spool"):
        (sandbox.project / name).mkdir()
    prompt(guard)
    for name in ("logs", "spool"):
        (sandbox.project / name).rmdir()
    spool = sandbox.write("spool", "a file now")
    assert restore(sandbox, "logs", "spool").paths == ["logs/"]
    assert ((sandbox.project / "logs").is_dir(), spool.read_text()) == (True, "a file now")


def test_the_loss_of_a_file_that_was_left_out_does_not_send_last_further_back(guard):
    sandbox = guard.sandbox
    guard.configure("[rules.snapshot]\nmax_file_mb = 0.001")
    prompt(guard)
    work, big = sandbox.write("app.py", "good work"), sandbox.write("big.bin", b"x" * 2000)
    prompt(guard)
    assert restore(sandbox, name=snapshots(sandbox)[0].id).unheld == ["big.bin"]
    big.unlink()
    assert (list(restore(sandbox).skipped), work.read_text()) == (["big.bin"], "good work")


@pytest.mark.slow
def test_the_command_lists_shows_asks_and_can_be_taken_back(guard):
    sandbox = guard.sandbox
    assert "No snapshots yet" in sandbox.seawall("restore").stdout
    note = sandbox.write("docs/note.md", "good\n")
    prompt(guard, "Tidy \x1b[31mup")
    note.write_text("bad\n")
    (sandbox.project / "app.py").unlink()
    sandbox.write("newer.py", "")
    damaged = files_in(sandbox.project)
    assert "prompt: Tidy \\x1b[31mup" in sandbox.seawall("restore").stdout
    (listed,) = json.loads(sandbox.seawall("restore", "--json").stdout)
    shown = sandbox.seawall("restore", listed["id"], status=1).stdout
    assert "-bad\n+good\n" in shown
    assert "1 newer file will stay (newer.py)" in shown
    assert (files_in(sandbox.project), len(snapshots(sandbox))) == (damaged, 1)
    asked = ("restore", "--last", "note.md", "--json")
    done = json.loads(sandbox.seawall(*asked, stdin="y\n", cwd=note.parent).stdout)
    assert (done["changed"], done["missing"], note.read_text()) == (["docs/note.md"], [], "good\n")
    restore(sandbox, name=listed["id"], exact=True)
    assert sorted(files_in(sandbox.project)) == [".gitignore", "app.py", "docs", "docs/note.md"]
    restore(sandbox, name=done["saved_as"], exact=True)
    assert files_in(sandbox.project) == damaged


@pytest.mark.parametrize(
    ("asked", "error"),
    [
        ({"name": "beef"}, "not the id"),
        ({"paths": ["typo"]}, "not hold"),
        ({"paths": [".."]}, "outside"),
    ],
)
def test_mistakes_are_named(guard, asked, error):
    prompt(guard)
    with pytest.raises(SeawallError, match=error):
        restore(guard.sandbox, *asked.get("paths", ()), name=asked.get("name", ""))


@pytest.mark.slow
def test_files_that_are_left_out_are_named_and_never_overwritten(guard):
    sandbox = guard.sandbox
    limits = '[rules.snapshot]\nmax_file_mb = 0.001\nexclude = ["*.pem"]\n'
    guard.configure(limits)
    big = sandbox.write("data/big.bin", b"x" * 2000)
    sandbox.write("key.pem", "secret")
    sandbox.git("init", "-q", "nested")
    assert prompt(guard).json == {}
    assert "data/big.bin (larger than 0.001 MB)" in json.dumps(sandbox.journal())
    listing = sandbox.seawall("restore").stdout
    assert all(name in listing for name in ("data/big.bin", "key.pem", "nested"))
    guard.configure(limits + 'mode = "ask"')
    assert "data/big.bin" in prompt(guard).notice
    assert [guard.verdict(f"rm -r {path}") for path in ("data", "app.py")] == ["ask", "pass"]
    big.unlink()
    grown = sandbox.write("app.py", "y" * 2000)
    said = sandbox.seawall("restore", snapshots(sandbox)[0].id, "--exact", "--yes", status=1).stdout
    assert "data/big.bin (not in the snapshot: larger" in said
    assert "app.py is in the way" in said
    assert grown.read_text() == "y" * 2000
    assert (sandbox.project / "key.pem").exists()


@pytest.mark.slow
def test_secrets_that_git_does_not_ignore_are_pointed_out(guard):
    guard.sandbox.write(".env", "KEY=1")
    prompt(guard)
    assert "Snapshots hold .env." in guard.sandbox.seawall("restore").stdout


def test_the_saved_state_is_whole_though_a_file_has_become_a_directory(guard):
    sandbox = guard.sandbox
    part = sandbox.write("part", "a file")
    prompt(guard)
    part.unlink()
    sandbox.write("part/one.py", "committed")
    sandbox.git("add", ".")
    sandbox.git("commit", "-qm", "Split")
    sandbox.write("app.py", "harmed")
    saved = restore(sandbox, "app.py").present.commit
    assert sandbox.git("show", f"{saved}:part/one.py") == "committed"


def test_the_total_limit_keeps_tracked_and_shallow_files_first(guard):
    guard.configure("[rules.snapshot]\nmax_total_mb = 0.001")
    for path in ("app.py", "a/deep/one", "top"):
        guard.sandbox.write(path, "x" * 500)
    prompt(guard)
    assert list(snapshots(guard.sandbox)[0].facts.left_out) == ["a/deep/one"]


def test_ignored_files_are_saved_before_they_are_overwritten_and_never_taken_for_new(guard):
    sandbox = guard.sandbox
    sandbox.write("notes", "first")
    built = sandbox.write("build/out", "ignored")
    prompt(guard)
    sandbox.write(".gitignore", "notes\n")
    notes = sandbox.write("notes", "second")
    done = restore(sandbox, exact=True)
    assert (notes.read_text(), built.exists()) == ("first", True)
    assert sandbox.git("show", f"{done.present.commit}:notes") == "second"


def test_nothing_is_written_through_a_link(guard):
    sandbox = guard.sandbox
    before = files_in(plain(sandbox))
    prompt(guard)
    shutil.rmtree(sandbox.project / "src")
    outside = sandbox.write(sandbox.root / "outside/edited.py", "not ours")
    (sandbox.project / "src").symlink_to(outside.parent)
    restore(sandbox)
    assert files_in(sandbox.project) == before
    assert [p.read_text() for p in outside.parent.iterdir()] == ["not ours"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_changes_that_git_was_told_to_overlook_are_saved(guard, flag):
    guard.sandbox.git("update-index", flag, "app.py")
    app = guard.sandbox.write("app.py", "local settings")
    prompt(guard)
    app.unlink()
    restore(guard.sandbox)
    assert app.read_text() == "local settings"


@pytest.mark.slow
def test_a_removed_worktrees_work_can_be_had_from_another(guard):
    sandbox = guard.sandbox
    side = worktree(sandbox)
    guard.only("snapshot", "observe").bash(f"git worktree remove --force {side}")
    before = files_in(side)
    sandbox.git("worktree", "remove", "--force", side)
    everywhere = json.loads(sandbox.seawall("restore", "--all", "--json").stdout)
    restore(sandbox, name=next(each["id"] for each in everywhere if each["checkout"] == str(side)))
    assert files_in(sandbox.project) == before


def shuffle(sandbox, chance):
    """Turn a few paths into files, links or nothing, whatever they or their parents were."""
    for _ in range(6):
        path = sandbox.project.joinpath(
            *chance.choices(["a", "b", ODD_NAME], k=chance.randint(1, 3))
        )
        for step in reversed([path, *path.parents]):
            if step.is_symlink() or step.is_file():
                step.unlink()
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if (kind := chance.choice(["file", "file", "link", "directory", "nothing"])) == "file":
            sandbox.write(path, chance.choice(["1", "2"])).chmod(chance.choice(MODES))
        elif kind == "directory":
            path.mkdir(chance.choice([0o755, 0o700]))
        elif kind == "link":
            path.symlink_to(chance.choice(["a", "..", "x"]))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 25))]
)
def test_any_state_comes_back_from_any_other(guard, seed):
    sandbox, chance = guard.sandbox, random.Random(seed)
    states = []

    for _ in range(4):
        shuffle(sandbox, chance)
        if chance.random() < 0.6:
            sandbox.run("git", "add", "-A", stdin=b"").check_returncode()
        if chance.random() < 0.6:
            sandbox.git("commit", "-q", "--allow-empty", "-m", "Step")
        prompt(guard)
        states.append((snapshots(sandbox)[0].id, files_in(sandbox.project)))
    for name, expected in chance.sample(states, len(states)):
        restore(sandbox, name=name, exact=True)
        found = files_in(sandbox.project)  # a newer directory that is empty stays
        assert {
            p: f for p, f in found.items() if p in expected or not stat.S_ISDIR(f[0])
        } == expected
