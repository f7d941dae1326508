"""A checkout, uncommitted files and all, in a form that can travel to another clone."""

from collections.abc import Sequence

from msgspec import Struct

from seawall.git.checkout import all_staged, ignored_files, is_clean, working_tree
from seawall.git.history import head_of, tree_of
from seawall.git.runner import GitRunner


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


def contents_if_clean(git: GitRunner, even_if_ignored: Sequence[str]) -> Contents | None:
    """Quicker, for a checkout in which nothing is likely to be uncommitted."""
    is_committed = is_clean(git) and not ignored_files(git, even_if_ignored)
    return committed_contents(git) if is_committed else None


def committed_contents(git: GitRunner) -> Contents:
    return Contents(head := head_of(git), tree_of(git, head))


def fill(git: GitRunner, contents: Contents) -> None:
    """For a checkout that is clean, or has no files yet. What was uncommitted is so again."""
    if contents.files == tree_of(git, contents.head):
        git.run("reset", "--quiet", "--hard", contents.head, "--")
    else:
        _switch(git, git, contents)


def refill(git: GitRunner, contents: Contents, mark: str, even_if_ignored: Sequence[str]) -> bool:
    """The same in place of the contents with that mark. Any others are left alone."""
    if (found := contents_if_clean(git, even_if_ignored)) and found.mark == mark:
        fill(git, contents)
        return True
    with all_staged(git, ignored_files(git, even_if_ignored)) as aside:
        found = Contents(head_of(git), aside.run("write-tree"))
        if is_expected := found.mark in (mark, contents.mark):
            _switch(git, aside, contents)
    return is_expected


def _switch(git: GitRunner, staged: GitRunner, contents: Contents) -> None:
    """Files in the index of `staged` that the contents lack are removed."""
    staged.run("read-tree", "--reset", "-u", contents.files)
    git.run("reset", "--quiet", "--mixed", contents.head, "--")
