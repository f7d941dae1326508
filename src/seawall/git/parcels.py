"""Carrying a checkout, uncommitted files and all, to another clone by way of a remote."""

from collections.abc import Sequence

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import quote
from seawall.git.checkout import ignored_files, working_tree
from seawall.git.history import make_commit
from seawall.git.runner import GitError, GitRunner

PARCELS = "refs/seawall/parcels"

_LAST_FETCHED = "refs/seawall/fetched"
_PUSH = ("push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")


class Contents(Struct, frozen=True):
    head: str
    files: str  # a tree


class Parcel(Struct, frozen=True):
    """One commit: its tree is the files, its first parent their head, and its message a letter."""

    id: str
    contents: Contents
    letter: str


def contents_of(git: GitRunner, even_if_ignored: Sequence[str] = ()) -> Contents:
    head = git.run("rev-parse", "HEAD")
    return Contents(head, working_tree(git, ignored_files(git, even_if_ignored)))


def unpack(git: GitRunner, contents: Contents) -> None:
    """Make a checkout that, whatever it held. What was uncommitted is so again."""
    git.run("add", "--all")  # so that files which the parcel lacks are removed
    fill(git, contents)


def fill(git: GitRunner, contents: Contents) -> None:
    """The same for a checkout that holds no files yet."""
    git.run("read-tree", "--reset", "-u", contents.files)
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


class Mailbox:
    """Refs on a remote. Each parcel has its own, named by its id, so none can replace another."""

    def __init__(self, git: GitRunner, remote: str, name: str) -> None:
        self._git = git
        self._remote = remote
        self._refs = f"{PARCELS}/{name}"

    def send(self, contents: Contents, letter: str = "", also: Sequence[str] = ()) -> str:
        """The parcel's id. The commits in `also` travel with it."""
        parents = list(dict.fromkeys([contents.head, *also]))
        parcel = make_commit(self._git, contents.files, parents, letter, sign=False)
        self._git.run(*_PUSH, "--", self._remote, f"{parcel}:{self._refs}/{parcel}")
        return parcel

    def fetch(self, parcel: str, *, keep: bool = False) -> Parcel:
        """`keep` spares the next fetch this one's history. It is for one caller at a time."""
        refspec = f"+{self._refs}/{parcel}:{_LAST_FETCHED * keep}"
        self._git.run(*_FETCH, "--", self._remote, refspec)
        headers, _, letter = self._git.run("cat-file", "commit", parcel).partition("\n\n")
        files, head = (line.partition(" ")[2] for line in headers.split("\n")[:2])
        return Parcel(parcel, Contents(head, files), letter)


def empty_mailboxes(git: GitRunner, remote: str, names: Sequence[str]) -> None:
    """We have no such refs, so pruning removes all of the remote's."""
    if refspecs := [f"{PARCELS}/{name}/*:{PARCELS}/{name}/*" for name in names]:
        git.run(*_PUSH, "--prune", "--", remote, *refspecs)
