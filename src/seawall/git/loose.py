"""Refs and commits that can be read from Git's files, at a fiftieth of the cost of asking Git.

Each function gives nothing for whatever is less than plain: what is packed, a symbolic ref, an
unusual name, another format. That is then for Git to answer.
"""

import os
import re
import zlib
from functools import lru_cache

from seawall.core.errors import SeawallError
from seawall.git.repository import Repository, find_repository
from seawall.system.files import MAX_TEXT_BYTES, Stamp, peek_text, read_bytes, stamp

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


def has_loose_ref(root: str, ref: str) -> bool:
    repository = _checkout_at(root)
    return repository is not None and os.path.isfile(f"{repository.common_dir}/{ref}")


def loose_commit(root: str, commit: str) -> bytes:
    """As `git cat-file commit` gives it."""
    if not (OBJECT_ID.fullmatch(commit) and (repository := _checkout_at(root))):
        return b""
    try:
        if _may_rewrite_history(repository):
            return b""
        stored = read_bytes(f"{repository.common_dir}/objects/{commit[:2]}/{commit[2:]}")
        inflated = zlib.decompressobj().decompress(stored or b"", MAX_TEXT_BYTES)
    except (SeawallError, zlib.error):
        return b""
    header, _, text = inflated.partition(b"\0")
    return text if header == b"commit %d" % len(text) else b""


def _may_rewrite_history(repository: Repository) -> bool:
    """Whether Git may show a commit with other parents, or another commit in its place."""
    home = repository.common_dir
    signs = ("shallow", "info/grafts", "refs/replace", "reftable")
    if any(stamp(f"{home}/{sign}") for sign in signs):
        return True
    return _lists_replacements(packed := f"{home}/packed-refs", stamp(packed))


@lru_cache(maxsize=8)
def _lists_replacements(packed_refs: str, _as_of: Stamp) -> bool:
    return b" refs/replace/" in (read_bytes(packed_refs) or b"")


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
