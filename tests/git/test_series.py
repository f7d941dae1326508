"""A commit that is made without Git must be the one that Git would have made."""

import random
import stat
from types import SimpleNamespace

import pytest

from seawall.git import series
from seawall.git.history import head_of, make_commit, tree_of
from seawall.git.runner import GitRunner
from seawall.git.series import CommitSeries
from tests.snapshots import support
from tools.waves import Crew

NOW = 1_800_000_000
MESSAGES = ["", "Plain", "Né 🌊\n\n\nparent 1\n ", "a\0b\r\n", "\udcff", "x" * 100_000]


@pytest.fixture
def git_in(sandbox, monkeypatch):
    """Git with the clock stopped. It notes each commit that it makes in the file `made`."""
    monkeypatch.setattr(series, "time", SimpleNamespace(time=lambda: NOW + 0.5))
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{NOW} -0330")
    shim = Crew(sandbox).git_shim('case "$*" in *commit-tree*) echo >>"$HOME/made" ;; esac')
    return lambda root: GitRunner(str(root), sandbox.env | dates | shim)


def make_three(sandbox, git):
    """The last, and how many of them Git made."""
    commits, tree = CommitSeries(git), git.run("write-tree")
    last = [commits.make(tree, [], f"Number {number}") for number in range(3)][-1]
    return last, len((sandbox.home / "made").read_text())


@pytest.mark.parametrize("layout", [support.plain, support.worktree])
def test_commits_are_those_of_git_and_git_makes_only_the_first(sandbox, git_in, layout):
    git, dice = git_in(layout(sandbox)), random.Random(1)
    git.run("config", "author.name", "Zoë Other")
    commits, known, asked = CommitSeries(git), [head_of(git)], []
    tree = tree_of(git, known[0])
    for message in MESSAGES * 3:
        asked.append((tree, dice.choices(known, k=dice.randrange(4)), message))
        known.append(commits.make(*asked[-1]))
    assert (sandbox.home / "made").read_text() == "\n"
    git.run("fsck", "--strict", *known)
    assert "garbage: 0\n" in git.run("count-objects", "-v")
    assert known[1:] == [make_commit(git, *each) for each in asked]


def test_a_later_commit_has_a_date_of_its_own(sandbox, git_in, monkeypatch):
    monkeypatch.setattr(series, "time", SimpleNamespace(time=lambda: NOW + 1))
    assert make_three(sandbox, git_in(sandbox.project))[1] == 3


@pytest.mark.parametrize(
    "setting",
    [("i18n.commitEncoding", "latin1"), ("core.fsync", "all"), ("core.sharedRepository", "0660")],
)
def test_git_makes_every_commit_where_a_setting_says_how(sandbox, git_in, setting):
    sandbox.git("config", *setting)
    assert make_three(sandbox, git_in(sandbox.project))[1] == 3


def test_git_makes_every_commit_of_another_format(sandbox, git_in):
    assert make_three(sandbox, git_in(support.sha256(sandbox)))[1] == 3


def test_every_commit_is_signed_where_commits_are(sandbox, git_in):
    signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED ' >&2; echo A signature"
    sandbox.git("config", "gpg.program", Crew(sandbox).script(sandbox.home / "gpg", signer))
    sandbox.git("config", "commit.gpgSign", "true")
    last, _ = make_three(sandbox, git_in(sandbox.project))
    assert "\ngpgsig A signature\n" in sandbox.git("cat-file", "commit", last)


def test_a_parent_that_is_named_is_for_git_to_find(sandbox, git_in):
    git = git_in(sandbox.project)
    commits, tree = CommitSeries(git), git.run("write-tree")
    assert commits.make(tree, [head_of(git)], "Same") == commits.make(tree, ["main"], "Same")


def test_the_file_is_read_only_as_gits_are(sandbox, git_in):
    last, _ = make_three(sandbox, git := git_in(sandbox.project))
    files = (sandbox.project / ".git/objects" / c[:2] / c[2:] for c in (last, head_of(git)))
    assert len({stat.S_IMODE(file.stat().st_mode) for file in files}) == 1
