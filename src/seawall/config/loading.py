"""Finding a project's config files, and noticing at once when they change."""

import os
from collections.abc import Mapping

from seawall.config.layer import Layer, parse_layer
from seawall.config.policy import Policy, resolve
from seawall.config.trust import Trust
from seawall.core.errors import SeawallError
from seawall.core.spec import RuleSpec
from seawall.git.project import LOCAL_CONFIG, PROJECT_CONFIG, Project
from seawall.system.dirs import Dirs
from seawall.system.files import Stamp, read_text, stamp

LAYER_NAMES = {PROJECT_CONFIG: "project", LOCAL_CONFIG: "local"}
_MAX_CACHED = 256


def config_path(project: Project, name: str) -> str:
    """A worktree's own file, or else the main checkout's: it may not be committed."""
    own = f"{project.root}/{name}"
    return own if os.path.lexists(own) else f"{project.main_root}/{name}"


def load_policy(dirs: Dirs, project: Project, specs: Mapping[str, RuleSpec]) -> Policy:
    problems: list[str] = []

    def text_of(path: str) -> str | None:
        try:
            return read_text(path)
        except SeawallError as error:
            problems.append(f"{error}.")
            return None

    try:
        approved = Trust(dirs, project).files()
    except SeawallError as error:
        approved = {}
        problems.append(f"{error}.")
    trusted: list[Layer] = []
    untrusted: list[Layer] = []
    pending = []
    if text := text_of(dirs.user_config):
        trusted.append(parse_layer("user", dirs.user_config, text, specs))
    for name, layer_name in LAYER_NAMES.items():
        path = config_path(project, name)
        text, copy = text_of(path), approved.get(name)
        if copy is not None:
            trusted.append(parse_layer(layer_name, path, copy, specs))
        if text != copy:
            pending.append(_describe_change(path, text, copy))
            untrusted.append(parse_layer(layer_name, path, text or "", specs))
            if copy is not None:
                trusted[-1].problems.clear()  # they may have been mended since
    policy = resolve(specs, trusted, untrusted)
    policy.problems[:0] = problems
    policy.pending = pending
    return policy


def _describe_change(path: str, text: str | None, copy: str | None) -> str:
    if copy is None:
        return f"{path} is not trusted, so it can only raise modes. Review it: `seawall trust`."
    change = "is missing" if text is None else "has changed"
    return f"{path} {change}; the trusted copy stays in force. Review it: `seawall trust`."


class PolicyCache:
    def __init__(self, dirs: Dirs, specs: Mapping[str, RuleSpec]) -> None:
        self._dirs = dirs
        self._specs = specs
        self._cached: dict[Project, tuple[list[str], list[Stamp], Policy]] = {}

    def policy(self, project: Project) -> Policy:
        cached = self._cached.get(project)
        paths = cached[0] if cached else self._paths(project)
        stamps = [stamp(path) for path in paths]
        if cached and cached[1] == stamps:
            return cached[2]
        if len(self._cached) >= _MAX_CACHED:
            self._cached.clear()
        policy = load_policy(self._dirs, project, self._specs)
        self._cached[project] = (paths, stamps, policy)
        return policy

    def _paths(self, project: Project) -> list[str]:
        roots = {project.root, project.main_root}
        files = [f"{root}/{name}" for root in roots for name in LAYER_NAMES]
        return [self._dirs.user_config, Trust(self._dirs, project).path, *files]
