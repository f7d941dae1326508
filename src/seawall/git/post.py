"""Sending parcels through a remote."""

import posixpath
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import quote
from seawall.git.history import delete_refs, read_commit, refs_under
from seawall.git.loose import has_loose_ref
from seawall.git.parcels import Contents, Parcel
from seawall.git.runner import GitError, GitRunner, GitTimeoutError
from seawall.git.series import CommitSeries
from seawall.system.batching import Batches

PARCELS = "refs/seawall/parcels"  # on the remote
_ARRIVED = "refs/seawall/arrived"
_LAST_FETCHED = "refs/seawall/fetched"
_PUSH = ("push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_NO_OTHER_REFS = ("--no-tags", "--no-prune-tags", "--refmap=", "--no-write-fetch-head")
_FETCH = ("fetch", "--quiet", *_NO_OTHER_REFS, "--recurse-submodules=no")


def require_remote(git: GitRunner, remote: str) -> None:
    if remote not in git.run("remote").split("\n"):
        raise SeawallError(
            f"There is no Git remote {quote(remote)}, and code travels to and from workers "
            "through one. Add it, or name another with --remote."
        )
    try:
        git.run("ls-remote", "--", remote, "HEAD")
    except GitError as error:
        raise SeawallError(f"The remote {quote(remote)} cannot be reached: {error}") from error


class _Address(Struct, frozen=True):
    mailbox: str
    parcel: str

    @property
    def remote_ref(self) -> str:
        return f"{PARCELS}/{self.mailbox}/{self.parcel}"

    @property
    def local_ref(self) -> str:
        return f"{_ARRIVED}/{posixpath.basename(self.mailbox)}/{self.parcel}"

    @property
    def group_refspec(self) -> str:
        return f"+{PARCELS}/{posixpath.dirname(self.mailbox)}/*:{_ARRIVED}/*"


class Post:
    """A remote, for many threads. Parcels that are on their way at once share a connection.

    A mailbox, `group/name`, is a directory of refs there. Each parcel has its own ref, named by
    its id, so none can replace another. A fetch brings all that waits in the group, and drops our
    refs to any other.
    """

    def __init__(
        self,
        git: GitRunner,
        remote: str,
        holding: Callable[[], AbstractContextManager[None]],
        *,
        keeps_last: bool = False,
    ) -> None:
        """`holding` keeps others from changing the repository. `keeps_last` spares each fetch the
        history that the one before has brought."""
        self._git = git
        self._remote = remote
        self._holding = holding
        self._keeps_last = keeps_last
        self._commits = CommitSeries(git, sign=False)
        self._pushes = Batches(self._push)
        self._fetches = Batches(self._fetch)

    def wrap(self, contents: Contents, letter: str = "", also: Sequence[str] = ()) -> str:
        """The parcel's id. The commits in `also` travel with it."""
        return self._commits.make(contents.files, [contents.head, *also], letter)

    def send(self, mailbox: str, parcel: str) -> None:
        self._pushes.do(_Address(mailbox, parcel))

    def fetch(self, mailbox: str, parcel: str) -> Parcel:
        if not self._has_arrived(address := _Address(mailbox, parcel)):
            self._fetches.do(address)
        return self._unwrap(parcel)

    def fetch_in_haste(self, mailbox: str, parcel: str, seconds: float) -> Parcel:
        """One try for this one alone, which waits for no other fetch and no lock."""
        if not self._has_arrived(address := _Address(mailbox, parcel)):
            self._git.within(seconds).run(*_FETCH, "--", self._remote, address.remote_ref)
        return self._unwrap(parcel)

    def parcels_in(self, mailbox: str) -> list[str]:
        listing = self._git.run("ls-remote", "--", self._remote, f"{PARCELS}/{mailbox}/*")
        return [line.partition("\t")[0] for line in listing.splitlines()]

    def empty(self, mailboxes: Sequence[str]) -> None:
        """We have no refs with the remote's names, so pruning removes all of them."""
        try:
            if refspecs := [f"{PARCELS}/{name}/*:{PARCELS}/{name}/*" for name in mailboxes]:
                self._git.run(*_PUSH, "--prune", "--", self._remote, *refspecs)
        finally:
            with suppress(GitError):  # another thread has them; a fetch prunes any that stay
                delete_refs(self._git, refs_under(self._git, _ARRIVED))

    def _unwrap(self, parcel: str) -> Parcel:
        files, (head, *_), letter = read_commit(self._git, parcel)
        return Parcel(parcel, Contents(head, files), letter)

    def _push(self, addresses: Sequence[_Address]) -> None:
        refspecs = (f"{each.parcel}:{each.remote_ref}" for each in addresses)
        self._git.run(*_PUSH, "--", self._remote, *refspecs)

    def _has_arrived(self, address: _Address) -> bool:
        """Git writes the ref last. The commit alone could be all that a killed fetch brought."""
        return has_loose_ref(self._git.root, address.local_ref)

    def _fetch(self, addresses: Sequence[_Address]) -> None:
        if not (due := [each for each in addresses if not self._has_arrived(each)]):
            return
        needed = ("--", self._remote, *(each.remote_ref for each in due))
        try:
            self._git.run(*_FETCH, "--prune", *needed, *{each.group_refspec for each in due})
        except GitTimeoutError:
            raise
        except GitError:  # it trips over a half-made worktree, or another parcel that has gone
            with self._holding():
                self._git.run(*_FETCH, *needed)
        if self._keeps_last:  # only a saving, so a ref that is locked is no failure
            self._git.attempt("update-ref", _LAST_FETCHED, due[0].parcel)
