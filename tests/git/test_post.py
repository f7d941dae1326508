from contextlib import nullcontext

import pytest

from seawall.git.parcels import contents_of
from seawall.git.post import Post
from seawall.git.runner import GitError, GitRunner
from seawall.system.threads import in_parallel

BOX = "run/1"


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
    in_parallel(lambda parcel: sender.send(BOX, parcel), parcels, len(parcels))
    assert (sandbox.home / "remote.git/pushes").read_text().count("\n") < len(parcels)
    arrived = in_parallel(lambda parcel: receiver.fetch(BOX, parcel), parcels, len(parcels))
    assert [parcel.letter for parcel in arrived] == [f"letter {number}" for number in range(12)]
    file = f"{arrived[-1].contents.files}:draft.txt"
    assert sandbox.git("show", file, cwd=sandbox.home / "clone") == "uncommitted"
    sender.empty([BOX])
    assert "parcels" not in sandbox.git("ls-remote", sandbox.home / "remote.git")


def test_a_fetch_that_ran_out_of_time_is_not_repeated(sandbox, posts):
    sender, _, (parcel, *_) = posts
    sender.send(BOX, parcel)
    clone, tries = sandbox.home / "clone", sandbox.home / "tries"
    sandbox.git("config", "remote.origin.uploadpack", f"echo >>{tries}; sleep 60 #", cwd=clone)
    receiver = Post(GitRunner(str(clone), sandbox.env, seconds=2), "origin", nullcontext)
    with pytest.raises(GitError, match="did not finish in time"):
        receiver.fetch(BOX, parcel)
    assert tries.read_text() == "\n"


def test_a_fetch_in_haste_brings_its_own_parcel_and_no_other(sandbox, posts):
    sender, receiver, (wanted, other, *_) = posts
    sender.send(BOX, wanted)
    sender.send(BOX, other)
    assert receiver.fetch_in_haste(BOX, wanted, 60).letter == "letter 0"
    clone = GitRunner(str(sandbox.home / "clone"), sandbox.env)
    assert clone.attempt("cat-file", "-e", other).status == 1


def test_a_parcel_that_was_never_sent_fails_alone(posts):
    sender, receiver, parcels = posts
    lost = parcels[5]
    in_parallel(lambda parcel: sender.send(BOX, parcel), set(parcels) - {lost})

    def arrives(parcel):
        try:
            return receiver.fetch(BOX, parcel).id == parcel
        except GitError:
            return False

    assert in_parallel(arrives, parcels, len(parcels)) == [each != lost for each in parcels]


def refs_at_the_receiver(sandbox, prefix="refs/seawall/"):
    listing = ("for-each-ref", "--format=%(refname)", prefix)
    return sandbox.git(*listing, cwd=sandbox.home / "clone").split()


def test_one_fetch_brings_a_whole_group_and_no_other(sandbox, posts):
    sender, receiver, (first, second, third, *_) = posts
    sender.send(BOX, first)
    sender.send("run/2", second)
    sender.send("runner/3", third)
    receiver.fetch(BOX, first)
    (sandbox.home / "remote.git").rename(sandbox.home / "unreachable")
    assert receiver.fetch("run/2", second).letter == "letter 1"
    with pytest.raises(GitError):
        receiver.fetch("runner/3", third)


def test_a_receiver_keeps_refs_to_one_group_and_to_none_once_it_has_emptied_it(sandbox, posts):
    sender, receiver, (first, second, *_) = posts
    sender.send(BOX, first)
    sender.send("other/2", second)
    receiver.fetch(BOX, first)
    receiver.fetch("other/2", second)
    last = "refs/seawall/fetched"
    assert refs_at_the_receiver(sandbox) == [f"refs/seawall/arrived/2/{second}", last]
    receiver.empty(["other/2"])
    assert refs_at_the_receiver(sandbox) == [last]


def test_a_fetch_prunes_nothing_of_the_users(sandbox, posts):
    sender, receiver, (first, *_) = posts
    for setting in ("fetch.prune", "fetch.pruneTags"):
        sandbox.git("config", "--global", setting, "true")
    theirs = {"refs/tags/unpushed", "refs/remotes/origin/gone"}
    for ref in theirs:
        sandbox.git("update-ref", ref, "HEAD", cwd=sandbox.home / "clone")
    sender.send(BOX, first)
    receiver.fetch(BOX, first)
    assert theirs <= set(refs_at_the_receiver(sandbox, "refs/"))


def test_a_fetch_leaves_no_parcel_among_the_remotes_branches(sandbox, posts):
    sender, receiver, (first, *_) = posts
    sandbox.git("config", "--global", "remote.origin.fetch", "+refs/*:refs/remotes/all/*")
    sender.send(BOX, first)
    receiver.fetch(BOX, first)
    assert refs_at_the_receiver(sandbox, "refs/remotes/all/") == []


def test_the_remote_is_emptied_even_if_a_ref_here_is_locked(sandbox, posts):
    sender, receiver, (first, second, *_) = posts
    sender.send(BOX, first)
    receiver.fetch(BOX, first)
    locked = f"refs/seawall/arrived/1/{first}"
    lock = sandbox.home / f"clone/.git/{locked}.lock"
    sandbox.write(lock, "")
    receiver.empty([BOX])
    assert "parcels" not in sandbox.git("ls-remote", sandbox.home / "remote.git")
    assert locked in refs_at_the_receiver(sandbox)

    lock.unlink()
    sender.send("run/2", second)
    receiver.fetch("run/2", second)
    assert locked not in refs_at_the_receiver(sandbox)


def test_a_remote_that_cannot_be_emptied_is_an_error_and_leaves_no_ref_here(sandbox, posts):
    sender, receiver, (first, *_) = posts
    sender.send(BOX, first)
    receiver.fetch(BOX, first)
    (sandbox.home / "remote.git").rename(sandbox.home / "unreachable")
    with pytest.raises(GitError):
        receiver.empty([BOX])
    assert refs_at_the_receiver(sandbox) == ["refs/seawall/fetched"]


def test_the_locks_of_a_killed_fetch_do_not_stop_the_next(sandbox, posts):
    sender, receiver, (first, second, *_) = posts
    sender.send(BOX, first)
    receiver.fetch(BOX, first)
    assert (sandbox.home / "clone/.git/refs/seawall/fetched").read_text().strip() == first
    sender.send(BOX, second)
    for ref in refs_at_the_receiver(sandbox):
        sandbox.write(sandbox.home / f"clone/.git/{ref.replace(first, second)}.lock", "")
    assert receiver.fetch(BOX, second).letter == "letter 1"


def test_a_commit_that_came_without_its_files_has_not_arrived(sandbox, posts):
    sender, receiver, (first, *_) = posts
    sender.send(BOX, first)
    place = f".git/objects/{first[:2]}/{first[2:]}"
    sandbox.write(sandbox.home / "clone" / place, (sandbox.project / place).read_bytes())
    file = f"{receiver.fetch(BOX, first).contents.files}:draft.txt"
    assert sandbox.git("show", file, cwd=sandbox.home / "clone") == "uncommitted"
