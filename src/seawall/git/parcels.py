"""Carrying a checkout, uncommitted files and all, to another clone by way of a remote."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import quote
from seawall.git.checkout import all_staged, ignored_files, working_tree
from seawall.git.history import head_of, make_commit
from seawall.git.runner import GitError, GitRunner
from seawall.system.batching import Batches

PARCELS = "refs/seawall/parcels"

_LAST_FETCHED = "refs/seawall/fetched"
_PUSH = ("push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")


class Contents(Struct, frozen=True):
    head: str
    files: str  # a tree

    @property
    def mark(self) -> str:
        return f"{self.head} {self.files}"


class Parcel(Struct, frozen=True):
    """One commit: its tree is the files, its first parent their head, and its message a letter."""

    id: str
    contents: Contents
    letter: str


def contents_of(git: GitRunner, even_if_ignored: Sequence[str] = ()) -> Contents:
    return Contents(head_of(git), working_tree(git, ignored_files(git, even_if_ignored)))


def fill(git: GitRunner, contents: Contents) -> None:
    """For a checkout that holds no files yet. What was uncommitted is so again."""
    _switch(git, git, contents)


def refill(git: GitRunner, contents: Contents, mark: str, even_if_ignored: Sequence[str]) -> bool:
    """The same in place of the contents with that mark. Any others are left alone."""
    with all_staged(git, ignored_files(git, even_if_ignored)) as aside:
        found = Contents(head_of(git), aside.run("write-tree"))
        if is_expected := found.mark in (mark, contents.mark):
            _switch(git, aside, contents)
    return is_expected


def _switch(git: GitRunner, staged: GitRunner, contents: Contents) -> None:
    """Files in the index of `staged` that the contents lack are removed."""
    staged.run("read-tree", "--reset", "-u", contents.files)
    git.run("reset", "--quiet", "--mixed", contents.head, "--")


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


class Post:
    """A remote, for many threads. Parcels that are on their way at once share a connection.

    A mailbox is a directory of refs there. Each parcel has its own ref, named by its id, so none
    can replace another.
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
        self._pushes = Batches(self._push)
        self._fetches = Batches(self._fetch)

    def wrap(self, contents: Contents, letter: str = "", also: Sequence[str] = ()) -> str:
        """The parcel's id. The commits in `also` travel with it."""
        parents = list(dict.fromkeys([contents.head, *also]))
        return make_commit(self._git, contents.files, parents, letter, sign=False)

    def send(self, mailbox: str, parcel: str) -> None:
        self._pushes.do(f"{parcel}:{PARCELS}/{mailbox}/{parcel}")

    def fetch(self, mailbox: str, parcel: str) -> Parcel:
        self._fetches.do(f"{PARCELS}/{mailbox}/{parcel}")
        headers, _, letter = self._git.run("cat-file", "commit", parcel).partition("\n\n")
        files, head = (line.partition(" ")[2] for line in headers.split("\n")[:2])
        return Parcel(parcel, Contents(head, files), letter)

    def empty(self, mailboxes: Sequence[str]) -> None:
        """We have no such refs, so pruning removes all of the remote's."""
        if refspecs := [f"{PARCELS}/{name}/*:{PARCELS}/{name}/*" for name in mailboxes]:
            self._git.run(*_PUSH, "--prune", "--", self._remote, *refspecs)

    def _push(self, refspecs: Sequence[str]) -> None:
        self._git.run(*_PUSH, "--", self._remote, *refspecs)

    def _fetch(self, refs: Sequence[str]) -> None:
        fetch = (*_FETCH, "--", self._remote, *refs)
        try:
            self._git.run(*fetch)
        except GitError:  # it trips over a worktree that is half made
            with self._holding():
                self._git.run(*fetch)
        if self._keeps_last:  # only a saving, so a ref that is locked is no failure
            self._git.attempt("update-ref", _LAST_FETCHED, refs[0].rpartition("/")[2])
