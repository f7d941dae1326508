"""Finding a project's config files, and noticing at once when they change."""

from collections.abc import Callable, Mapping, Sequence

from seawall.config.environment import variable_layers, variables_of
from seawall.config.layer import Layer, parse_layer
from seawall.config.policy import Policy, resolve
from seawall.config.sources import config_path, sources_of
from seawall.config.trust import Trust
from seawall.core.errors import SeawallError
from seawall.core.spec import RuleSpec
from seawall.git.project import Project
from seawall.system.dirs import Dirs
from seawall.system.files import Stamp, read_text, stamp

_MAX_CACHED = 256


def load_policy(
    dirs: Dirs,
    project: Project,
    specs: Mapping[str, RuleSpec],
    env: Mapping[str, str] | None = None,
    on_top: Sequence[Layer] = (),
) -> Policy:
    """`on_top` is for trying a change out: layers that count as trusted, and win."""
    problems: list[str] = []

    def text_of(path: str, read: Callable[[str], str | None] = read_text) -> str | None:
        try:
            return read(path)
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
    for source in sources_of(specs):
        path = config_path(project, source.name)
        text, copy = text_of(path, source.read), approved.get(source.name)
        if copy is not None:
            trusted.append(source.parse(path, copy, specs))
        if text != copy:
            pending.append(_describe_change(path, text, copy))
            untrusted += [source.parse(path, text, specs)] if text else []
            if copy is not None:
                trusted[-1].problems.clear()  # they may have been mended since
    policy = resolve(specs, [*trusted, *variable_layers(env or {}, specs), *on_top], untrusted)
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
        self._variables = variables_of(specs)
        self._cached: dict[object, tuple[list[str], list[Stamp], Policy]] = {}

    def policy(self, project: Project, env: Mapping[str, str]) -> Policy:
        key = (project, *map(env.get, self._variables))
        cached = self._cached.get(key)
        paths = cached[0] if cached else self._paths(project)
        stamps = [stamp(path) for path in paths]
        if cached and cached[1] == stamps:
            return cached[2]
        if len(self._cached) >= _MAX_CACHED:
            self._cached.clear()
        policy = load_policy(self._dirs, project, self._specs, env)
        self._cached[key] = (paths, stamps, policy)
        return policy

    def _paths(self, project: Project) -> list[str]:
        roots = {project.root, project.main_root}
        files = [f"{root}/{source.name}" for root in roots for source in sources_of(self._specs)]
        return [self._dirs.user_config, Trust(self._dirs, project).path, *files]
