"""The project that an event or a command belongs to."""

import os

from msgspec import Struct

from seawall.git.repository import Repository, find_repository
from seawall.system.paths import ancestry, real

PROJECT_CONFIG = "seawall.toml"
LOCAL_CONFIG = "seawall.local.toml"


class Project(Struct, frozen=True):
    root: str
    repository: Repository | None = None

    @property
    def main_root(self) -> str:
        return self.repository.main_root if self.repository else self.root

    @property
    def id(self) -> str:
        """The same for all worktrees of a repository."""
        if self.repository:
            return self.repository.common_dir.removesuffix("/.git") or "/"
        return self.root


def find_project(cwd: str, started_in: str = "") -> Project:
    """The project in which the session started, or the worktree of it that holds `cwd`.

    An agent that changes directory, even into another repository, keeps its policy.
    """
    start = real(started_in or cwd)
    repository = find_repository(start)
    if repository is None:
        configured = (d for d in ancestry(start) if os.path.exists(f"{d}/{PROJECT_CONFIG}"))
        return Project(next(configured, start))
    if started_in and cwd != started_in:
        here = find_repository(real(cwd))
        if here and here.common_dir == repository.common_dir:
            repository = here
    return Project(repository.root, repository)
