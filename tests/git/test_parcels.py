from contextlib import nullcontext

import pytest

from seawall.git.parcels import Post, contents_of, refill
from seawall.git.runner import GitError, GitRunner
from seawall.system.threads import in_parallel


@pytest.fixture
def posts(sandbox):
    sandbox.git("clone", "-q", "--bare", ".", remote := sandbox.home / "remote.git")
    sandbox.git("clone", "-q", remote, clone := sandbox.home / "clone")
    here, there = (GitRunner(str(root), sandbox.env) for root in (sandbox.project, clone))
    sandbox.write("draft.txt", "uncommitted")
    sender = Post(here, str(remote), nullcontext)
    parcels = [sender.wrap(contents_of(here), f"letter {number}") for number in range(12)]
    return sender, Post(there, "origin", nullcontext, keeps_last=True), parcels


def test_parcels_that_travel_together_share_pushes_and_all_arrive(sandbox, posts):
    sender, receiver, parcels = posts
    hook = sandbox.home / "remote.git/hooks/pre-receive"
    sandbox.write(hook, "#!/bin/sh\necho >>pushes; sleep 0.3\n")
    hook.chmod(0o755)
    in_parallel(lambda parcel: sender.send("box", parcel), parcels, len(parcels))
    assert (sandbox.home / "remote.git/pushes").read_text().count("\n") < len(parcels)
    arrived = in_parallel(lambda parcel: receiver.fetch("box", parcel), parcels, len(parcels))
    assert [parcel.letter for parcel in arrived] == [f"letter {number}" for number in range(12)]
    file = f"{arrived[-1].contents.files}:draft.txt"
    assert sandbox.git("show", file, cwd=sandbox.home / "clone") == "uncommitted"
    sender.empty(["box"])
    assert "parcels" not in sandbox.git("ls-remote", sandbox.home / "remote.git")


def test_a_parcel_that_was_never_sent_fails_alone(posts):
    sender, receiver, parcels = posts
    lost = parcels[5]
    in_parallel(lambda parcel: sender.send("box", parcel), set(parcels) - {lost})

    def arrives(parcel):
        try:
            return receiver.fetch("box", parcel).id == parcel
        except GitError:
            return False

    assert in_parallel(arrives, parcels, len(parcels)) == [each != lost for each in parcels]


def test_the_lock_of_a_killed_fetch_does_not_stop_the_next(sandbox, posts):
    sender, receiver, (first, second, *_) = posts
    sender.send("box", first)
    sender.send("box", second)
    receiver.fetch("box", first)
    (kept,) = (path for path in sandbox.home.glob("clone/.git/refs/seawall/**/*") if path.is_file())
    assert kept.read_text().strip() == first
    sandbox.write(f"{kept}.lock", "")
    assert receiver.fetch("box", second).letter == "letter 1"


@pytest.fixture
def sent_and_returned(sandbox):
    """The project as it was sent, with what a worker made of it."""
    git, owned = GitRunner(str(sandbox.project), sandbox.env), ["built.log"]
    sandbox.write(".gitignore", "*.log\n")
    sandbox.write("new.txt", "new")
    returned = contents_of(git, owned)
    (sandbox.project / "new.txt").unlink()
    for name in ("draft.txt", "built.log", "private.log"):
        sandbox.write(name, "old")
    sent = contents_of(git, owned)
    return lambda: refill(git, returned, sent.mark, owned)


def test_what_a_worker_removed_goes_but_files_that_never_travelled_stay(sandbox, sent_and_returned):
    assert sent_and_returned()
    status = sandbox.git("status", "--porcelain", "--ignored").splitlines()
    assert {"?? new.txt", "!! private.log"} <= set(status)
    assert not any((sandbox.project / name).exists() for name in ("draft.txt", "built.log"))
    assert sent_and_returned(), "a run that was killed takes the same parcel again"


@pytest.mark.parametrize("name", ["draft.txt", "built.log", "another.txt"])
def test_a_checkout_that_changed_meanwhile_is_left_alone(sandbox, sent_and_returned, name):
    sandbox.write(name, "mine")
    assert not sent_and_returned()
    assert (sandbox.project / name).read_text() == "mine"
    assert not (sandbox.project / "new.txt").exists()
