"""Snapshots as Seawall 0.1 kept them, in Git."""

import json
import stat

import pytest

from tests.snapshots.support import files_in, plain, printed, prompt, restore, snapshots

REFS = "refs/seawall/snapshots"


def take_as_released(sandbox, name, *, root=None, series="main", **facts):
    """A commit on HEAD with the other files byte for byte, and the facts in its message."""
    root, env = root or sandbox.project, {"GIT_INDEX_FILE": str(sandbox.root / "index")}

    def git(*words, **options):
        return sandbox.run("git", *words, cwd=root, env=env, **options).stdout.strip()

    files = files_in(root)
    git("read-tree", "HEAD")
    changed = git("ls-files", "-z", "--modified", "--others", "--exclude-standard").split("\0")[:-1]
    git("add", "--all")
    modes = {path: stat.S_IMODE(files[path][0]) for path in changed if path in files}
    for path in (path for path in modes if not (root / path).is_symlink()):
        blob = git("hash-object", "-w", "--no-filters", "--", path)
        git("update-index", "--cacheinfo", "100644", blob, path)
    permissions = {path: stat.S_IMODE(mode) for path, (mode, _) in files.items()}
    empty = [path for path in files if (root / path).is_dir() and not any((root / path).iterdir())]
    facts = {"version": 1, "checkout": str(root), "before": "prompt", "text": name} | facts
    facts |= {"modes": modes, "permissions": permissions, "empty": empty}
    commit = git("commit-tree", git("write-tree"), "-p", "HEAD", stdin=f"S\n\n{json.dumps(facts)}")
    git("update-ref", f"{REFS}/{series}/{name}", commit)
    return commit[:10], files


@pytest.mark.parametrize("is_packed", [False, True])
def test_they_move_to_the_store_whole_and_keep_their_ids(guard, is_packed):
    sandbox = guard.sandbox
    plain(sandbox)
    states = [take_as_released(sandbox, "1")]
    (sandbox.project / "src/private/key").unlink()
    sandbox.write("app.py", "edited")
    states.append(take_as_released(sandbox, "2"))
    sandbox.write(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n").chmod(0o755)
    if is_packed:
        sandbox.git("-c", "core.hooksPath=/nonexistent", "pack-refs", "--all")
    for name in ("src/run.bat", "src/edited.py"):
        (sandbox.project / name).unlink()

    assert [each.id for each in snapshots(sandbox)] == [states[1][0], states[0][0]]
    assert sandbox.git("for-each-ref", "refs/seawall") == ""
    assert printed(sandbox, "src/private/key") == bytes(range(256))
    sandbox.write(".git/info/exclude", ".env\n")
    ignored = sandbox.write(".env", "KEY")
    for name, files in states:
        restore(sandbox, name=name, exact=True)
        assert files_in(sandbox.project) == files | {".env": (ignored.stat().st_mode, b"KEY")}


def test_the_hook_moves_them_and_one_from_a_newer_release_stays(guard):
    sandbox = guard.sandbox
    sandbox.git("worktree", "add", "-q", side := sandbox.home / "side")
    sandbox.write(side / "draft", "work")
    name, _ = take_as_released(sandbox, "1", root=side, series="worktree-side")
    sandbox.git("worktree", "remove", "--force", side)
    newer, _ = take_as_released(sandbox, "2", version=99)
    from_1970 = {take_as_released(sandbox, time)[0] for time in "34"}
    assert prompt(guard).json == {}
    assert sandbox.git("for-each-ref", "--format=%(refname)", "refs/seawall") == f"{REFS}/main/2\n"
    assert from_1970 < {each.id for each in snapshots(sandbox)}
    done = sandbox.seawall("restore", name, "draft", "--yes")
    assert f"Snapshot {newer} was written by a newer Seawall" in done.stderr
    assert (sandbox.project / "draft").read_text() == "work"
