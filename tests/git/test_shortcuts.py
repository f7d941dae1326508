"""What is done without a Git process must be what Git would have said or done."""

import random
import shutil
import stat
import zlib

import pytest

from seawall.git import worktrees
from seawall.git.history import (
    changes,
    count_commits,
    current_branch,
    head_of,
    make_commit,
    merge_base,
    read_commit,
    resolve,
    tree_of,
)
from seawall.git.loose import loose_branch, loose_commit, loose_tip
from seawall.git.runner import GitRunner
from seawall.git.worktrees import (
    fill_worktree,
    forget_worktrees,
    list_worktrees,
    register_on_free_branch,
    register_worktree,
)
from tests.snapshots import support

REVISIONS = ["HEAD", "refs/heads/main", "refs/heads/a/b.c", "refs/heads/alias", "refs/heads/é"]
NO_BRANCHES = ["refs/heads/a", "refs/heads/main.lock", "refs/heads/../heads/main", "refs/heads/"]


def packed(sandbox):
    sandbox.git("pack-refs", "--all")
    return sandbox.project


def moved_since_packing(sandbox):
    packed(sandbox)
    sandbox.git("commit", "--allow-empty", "-qm", "Later")
    return sandbox.project


def detached(sandbox):
    sandbox.git("switch", "-q", "--detach")
    return sandbox.project


def on_an_alias(sandbox):
    sandbox.git("symbolic-ref", "HEAD", "refs/heads/alias")
    return sandbox.project


@pytest.mark.parametrize(
    "layout",
    [
        support.plain,
        support.unborn,
        support.sha256,
        support.worktree,
        packed,
        moved_since_packing,
        detached,
        on_an_alias,
    ],
)
def test_refs_are_read_as_git_reads_them(sandbox, layout):
    sandbox.git("branch", "a/b.c")
    sandbox.git("branch", "é")
    sandbox.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    root = layout(sandbox)
    sandbox.write(".git/refs/heads/main.lock", "1" * 40 + "\n")
    git = GitRunner(str(root), sandbox.env)

    def answer(*arguments):
        return sandbox.run("git", *arguments, cwd=root).stdout.strip()

    for revision in REVISIONS + NO_BRANCHES:
        assert resolve(git, revision) == answer("rev-parse", "-q", "--verify", revision)
    assert current_branch(git) == answer("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")


def test_plain_refs_need_no_git(sandbox):
    tip = sandbox.git("rev-parse", "HEAD").strip()
    git = GitRunner(str(sandbox.project), sandbox.env | {"PATH": "/nowhere"})
    assert head_of(git) == resolve(git, "refs/heads/main") == tip
    assert current_branch(git) == "main"


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("layout", [support.plain, support.sha256, support.worktree])
def test_commits_are_read_as_git_reads_them(sandbox, layout, is_packed):
    git, dice = GitRunner(str(layout(sandbox)), sandbox.env), random.Random(1)
    tree, made = git.run("write-tree"), {}
    for number in range(12):
        parents = dice.sample(list(made), min(len(made), dice.choice([0, 1, 1, 1, 2])))
        message = f"Né {number}\n\nparent {dice.choice([tree, *made])}\ntree 1\n"
        commit = make_commit(git, tree, parents, message)
        made[commit] = (tree, parents, message)
        git.run("branch", f"kept{number}", commit)
    if is_packed:
        git.run("repack", "-adq")
    for commit, facts in made.items():
        assert bool(loose_commit(git.root, commit)) != is_packed
        assert (read_commit(git, commit), tree_of(git, commit)) == (facts, tree)
        for other in [*facts[1], dice.choice(list(made))]:
            assert merge_base(git, other, commit) == (git.lookup("merge-base", other, commit) or "")
            counted = git.run("rev-list", "--count", "--no-merges", f"{other}..{commit}")
            assert count_commits(git, other, commit) == int(counted)


@pytest.mark.parametrize(
    "rewriting",
    [
        "git replace --graft HEAD",
        "git replace HEAD HEAD^",
        "git replace HEAD HEAD^; git pack-refs --all; rm -rf .git/refs/replace",
        "git rev-parse HEAD >.git/shallow",
        "git rev-parse HEAD >.git/info/grafts",
    ],
)
def test_history_is_as_git_shows_it_where_that_is_not_as_it_is_stored(sandbox, rewriting):
    git = GitRunner(str(sandbox.project), sandbox.env)
    parent = head_of(git)
    support.plain(sandbox)
    assert merge_base(git, parent, tip := head_of(git)) == parent
    assert sandbox.run("sh", "-ec", rewriting).returncode == 0
    assert merge_base(git, parent, tip) == ""
    assert tree_of(git, tip) == git.run("rev-parse", "HEAD^{tree}")


def test_whatever_is_not_a_whole_commit_is_left_to_git(sandbox):
    git = GitRunner(str(sandbox.project), sandbox.env)
    head = head_of(git)
    assert loose_commit(git.root, tree_of(git, head)) == b""
    file = sandbox.project / f".git/objects/{head[:2]}/{head[2:]}"
    whole = file.read_bytes()
    for damaged in (b"", b"noise", whole[:60], zlib.compress(b"commit 9\0tree")):
        file.unlink()
        file.write_bytes(damaged)
        assert loose_commit(git.root, head) == b""


def test_a_worktree_that_lost_its_link_is_not_the_checkout_around_it(sandbox):
    sandbox.git("worktree", "add", "-q", inner := sandbox.project / "inner")
    (inner / ".git").unlink()
    assert loose_tip(str(inner), "HEAD") == loose_branch(str(inner)) == ""


def test_answers_are_remembered_for_ids_and_never_for_names(sandbox):
    git = GitRunner(str(sandbox.project), sandbox.env)
    base = head_of(git)
    assert changes(git, base, "main") == []
    support.plain(sandbox)
    tip = head_of(git)
    assert changes(git, base, "main") == changes(git, base, tip) != []
    assert merge_base(git, tip, base) == base
    shutil.rmtree(sandbox.project / ".git/objects")
    assert merge_base(git, tip, base) == base


def test_a_commit_that_was_missing_is_found_once_it_has_come(sandbox):
    git = GitRunner(str(sandbox.project), sandbox.env)
    base = head_of(git)
    sandbox.git("clone", "-q", ".", other := sandbox.home / "other")
    sandbox.git("commit", "--allow-empty", "-qm", "Elsewhere", cwd=other)
    tip = sandbox.git("rev-parse", "HEAD", cwd=other).strip()
    assert git.remembering.attempt("merge-base", base, tip).status != 0
    sandbox.git("fetch", "-q", other)
    assert merge_base(git, base, tip) == base
    assert git.remembering.run("merge-base", base, tip) == base  # the above needs no Git


def test_only_the_named_worktrees_are_forgotten(sandbox):
    git = GitRunner(str(sandbox.project), sandbox.env)
    paths = [
        str(sandbox.home / name) for name in ("one/same", "two/same", "odd [x]\n", "unmounted")
    ]
    for path in paths:
        sandbox.git("worktree", "add", "-q", "--detach", path)
        shutil.rmtree(path)
    sandbox.git("worktree", "lock", paths[0])
    forget_worktrees(git, f"{sandbox.project}/.git", [paths[0], paths[2]])
    assert {each.path for each in list_worktrees(git)[1:]} == {paths[1], paths[3]}
    assert len(list((sandbox.project / ".git/worktrees").iterdir())) == 2


def sparse(sandbox):
    support.plain(sandbox)
    sandbox.git("sparse-checkout", "set", "docs")
    return sandbox.project


def sparse_of_old(sandbox):
    support.plain(sandbox)
    sandbox.git("config", "core.sparseCheckout", "true")
    sandbox.write(".git/info/sparse-checkout", "/app.py\n")
    return sandbox.project


def with_own_settings(sandbox):
    sandbox.git("config", "extensions.worktreeConfig", "true")
    sandbox.git("config", "--worktree", "some.setting", "inherited")
    return sandbox.project


def through_a_link(sandbox):
    (link := sandbox.home / "link").symlink_to(sandbox.project)
    return link


@pytest.mark.parametrize(
    "layout",
    [support.plain, support.worktree, sparse, sparse_of_old, with_own_settings, through_a_link],
)
def test_a_worktree_is_registered_as_git_registers_it(sandbox, layout):
    root = layout(sandbox)
    git = GitRunner(str(root), sandbox.env)

    def made_by(register, name):
        sandbox.git("branch", name, cwd=root)
        register(git, str(path := root / name / "sáme"), name)
        fill_worktree(git, str(path))
        sandbox.git("commit", "--allow-empty", "-qm", "Work", cwd=path)
        (listed,) = (each for each in list_worktrees(git) if each.branch == name)
        assert (listed.path, listed.head) == (str(path.resolve()), resolve(git, name))
        questions = (
            ["status", "--porcelain"],
            ["config", "--list"],
            ["log", "-g", "-1", "--format=%gs"],
        )
        return support.files_in(path), [sandbox.git(*each, cwd=path) for each in questions]

    theirs = made_by(register_worktree, "theirs")
    assert made_by(register_on_free_branch, "ours") == theirs
    assert made_by(register_on_free_branch, "again") == theirs
    repair = sandbox.run("git", "worktree", "repair", cwd=root)
    assert (repair.returncode, repair.stdout, repair.stderr) == (0, "", "")
    sandbox.git("worktree", "remove", root / "ours/sáme", cwd=root)


def test_plain_worktrees_are_registered_with_one_git_for_all(sandbox):
    calls, shim = sandbox.home / "calls", sandbox.home / "bin/git"
    sandbox.write(shim, f'#!/bin/sh\necho >>"{calls}"; exec "{shutil.which("git")}" "$@"\n')
    shim.chmod(0o755)
    git = GitRunner(str(sandbox.project), sandbox.env | {"PATH": str(shim.parent)})
    for name in ("one", "two", "three"):
        sandbox.git("branch", name)
        register_on_free_branch(git, str(path := sandbox.home / name), name)
        assert sandbox.git("branch", "--show-current", cwd=path).strip() == name
    assert calls.read_text() == "\n"


def test_sharing_that_is_set_for_all_repositories_is_followed(sandbox):
    sandbox.git("config", "--global", "core.sharedRepository", "group")
    sandbox.git("branch", "side")
    git = GitRunner(str(sandbox.project), sandbox.env)
    register_on_free_branch(git, str(sandbox.home / "side"), "side")
    assert (sandbox.project / ".git/worktrees").stat().st_mode & stat.S_IWGRP


def test_pruning_spares_a_worktree_that_is_being_registered(sandbox, monkeypatch):
    def pruning_after_each(lines):
        for path, line in lines.items():
            write_lines({path: line})
            sandbox.git("worktree", "prune")

    write_lines = worktrees._write_lines
    monkeypatch.setattr(worktrees, "_write_lines", pruning_after_each)
    sandbox.git("branch", "side")
    git = GitRunner(str(sandbox.project), sandbox.env)
    register_on_free_branch(git, str(sandbox.home / "side"), "side")
    assert [(each.branch, each.is_locked) for each in list_worktrees(git)[1:]] == [("side", False)]
