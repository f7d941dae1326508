"""The repository in which waves run, and what every step needs to work in it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from seawall.config.loading import load_policy
from seawall.config.policy import Policy
from seawall.config.settings import Settings
from seawall.core.text import quote
from seawall.git.advance import finish_interrupted
from seawall.git.history import HEADS, current_branch, resolve
from seawall.git.project import Project
from seawall.git.repository import Repository, find_repository
from seawall.git.runner import GitRunner, portable_environment
from seawall.system.dirs import Dirs
from seawall.system.paths import is_within, real
from seawall.waves.plan.errors import PlanError
from seawall.waves.record import Records

Progress = Callable[[str], None]


def _silence(_line: str) -> None:
    pass


class Site:
    def __init__(
        self, repository: Repository, start: str, env: Mapping[str, str], progress: Progress
    ) -> None:
        self.repository = repository
        self.root = repository.root  # the main checkout
        self.start = start  # where the command was run, which may be a worktree
        self.env = portable_environment(env)
        self.progress = progress
        self.git = GitRunner(self.root, env)
        self.dirs = Dirs(dict(env))
        self.records = Records(self.dirs, repository)
        self.intent_file = f"{repository.common_dir}/seawall/landing.json"

    @classmethod
    def at(
        cls,
        directory: str,
        env: Mapping[str, str],
        progress: Progress = _silence,
        *,
        manifest: str = "",
    ) -> Self:
        """The repository that holds the directory, or failing that the manifest."""
        here = find_repository(real(directory))
        with_plan = find_repository(os.path.dirname(manifest)) if manifest else None
        if with_plan and (here is None or here.common_dir == with_plan.common_dir):
            return cls(with_plan, real(directory), env, progress)
        if here is None:
            raise PlanError(
                f"{directory} is not in a Git repository.",
                "Run this in the project, or name it with --repo-dir.",
            )
        return cls(find_repository(here.main_root) or here, real(directory), env, progress)

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.dirs, Project(self.root, self.repository), {})

    @property
    def settings(self) -> Settings:
        return self.policy.settings

    @contextmanager
    def locked(self, *, read_only: bool = False) -> Iterator[None]:
        """Hold the repository, having first completed any landing that was cut short."""

        def say_waiting() -> None:
            self.progress("Waiting for another Seawall command in this repository...")

        with self.git.locked(f"{self.repository.common_dir}/seawall/lock", say_waiting):
            if not read_only and (move := finish_interrupted(self.git, self.intent_file)):
                self.progress(f"Completed the interrupted landing on {move.branch}.")
            yield

    def relative(self, path: str) -> str:
        """A path as Git names it, or nothing if it lies outside."""
        return os.path.relpath(path, self.root) if is_within(path, self.root) else ""

    def checked_out_branch(self) -> str:
        if branch := current_branch(self.git):
            return branch
        raise PlanError(
            f"{self.root} is on no branch, so there is nothing to land on.",
            "Switch to a branch, or name one with --merge-target.",
        )

    def tip_of(self, branch: str) -> str:
        if tip := resolve(self.git, HEADS + branch):
            return tip
        raise PlanError(
            f"There is no branch {quote(branch)} with a commit on it.",
            "Create it, or name another with --merge-target.",
        )
