"""Whether a repository still has snapshots in Git, where Seawall 0.1 kept them."""

import os
from functools import lru_cache

from seawall.git.repository import Repository
from seawall.system.files import Stamp, stamp

REFS = "refs/seawall/snapshots/"


def memo_of(git_dir: str) -> str:
    return f"{git_dir}/seawall/snapshot-1"


def has_released_snapshots(repository: Repository) -> bool:
    """It leans to yes, and starts no Git."""
    common = repository.common_dir
    if os.path.isdir(f"{common}/{REFS}") or os.path.exists(memo_of(repository.git_dir)):
        return True
    return bool(mark := stamp(f"{common}/packed-refs")) and _are_packed(common, mark)


@lru_cache(maxsize=16)
def _are_packed(common_dir: str, _: Stamp) -> bool:
    with open(f"{common_dir}/packed-refs", "rb") as file:
        return REFS.encode() in file.read()
