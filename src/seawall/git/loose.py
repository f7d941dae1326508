"""Refs that can be read from Git's files, at a fiftieth of the cost of asking Git.

Each function gives nothing for whatever is less than plain: a packed or symbolic ref, an unusual
name, another format. That is then for Git to answer.
"""

import re

from seawall.git.repository import Repository, find_repository
from seawall.system.files import peek_text

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

_BRANCH = re.compile(r"refs/heads(?:/[\w-]+(?:\.(?!lock\b)[\w-]+)*)+", re.ASCII)


def loose_tip(root: str, ref: str) -> str:
    """The commit of HEAD, or of a branch that is named in full."""
    if (ref != "HEAD" and not _BRANCH.fullmatch(ref)) or not (repository := _checkout_at(root)):
        return ""
    return _tip(repository, _head(repository) if ref == "HEAD" else ref)


def loose_branch(root: str) -> str:
    """The full name of the branch that is checked out."""
    repository = _checkout_at(root)
    return ref if repository and _tip(repository, ref := _head(repository)) else ""


def _checkout_at(root: str) -> Repository | None:
    repository = find_repository(root)
    return repository if repository and repository.root == root else None


def _head(repository: Repository) -> str:
    return peek_text(f"{repository.git_dir}/HEAD").removeprefix("ref: ").removesuffix("\n")


def _tip(repository: Repository, ref: str) -> str:
    if not _BRANCH.fullmatch(ref):
        return ""
    tip = peek_text(f"{repository.common_dir}/{ref}").removesuffix("\n")
    return tip if OBJECT_ID.fullmatch(tip) else ""
