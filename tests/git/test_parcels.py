from contextlib import nullcontext

import pytest

from seawall.git.parcels import Post, contents_of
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
