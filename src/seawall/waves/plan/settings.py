"""polywave.config.json, of which Seawall reads the repositories and the agents' models."""

import json
import os
from itertools import islice

import msgspec
from msgspec import Struct

from seawall.core.text import pasting_hint
from seawall.system.files import read_text, write_atomically
from seawall.system.paths import ancestry, real
from seawall.waves.plan.errors import PlanError

CONFIG = "polywave.config.json"
_LEVELS_SEARCHED = 10


class _Repo(Struct):
    name: str = ""
    path: str = ""


class _Config(Struct, omit_defaults=True):
    repos: list[_Repo] | None = None
    repo: _Repo | None = None  # the older form
    agent: dict[str, object] | None = None


def repo_paths(start: str) -> dict[str, str]:
    """Each repository's absolute path, by its name."""
    directory, config = _nearest(start)
    paths = {}
    for repo in config.repos or [config.repo or _Repo()]:
        if repo.path and "\0" not in repo.path:
            root = real(os.path.join(directory, os.path.expanduser(repo.path)))
            paths[repo.name or os.path.basename(root)] = root
    return paths


def agent_models(start: str) -> dict[str, str]:
    """By role."""
    chosen = _nearest(start)[1].agent or {}
    return {k.removesuffix("_model"): v for k, v in chosen.items() if isinstance(v, str)}


def _nearest(start: str) -> tuple[str, _Config]:
    """The config at or above `start`, and its directory."""
    for directory in islice(ancestry(real(start)), _LEVELS_SEARCHED):
        path = os.path.join(directory, CONFIG)
        if (text := read_text(path)) is not None:
            try:
                return directory, msgspec.convert(json.loads(text), _Config)  # which names the line
            except (ValueError, RecursionError) as error:
                problem = f"{path}: {error}{pasting_hint(text)}"
                raise PlanError(problem, "Correct the file, or remove it.") from error
    return start, _Config()


def write_config(root: str, *, force: bool = False) -> str:
    path = os.path.join(root, CONFIG)
    if os.path.lexists(path) and not force:
        raise PlanError(f"{path} exists.", "Edit it, or replace it with `init --force`.")
    config = _Config([_Repo(os.path.basename(root), root)])
    write_atomically(path, msgspec.json.format(msgspec.json.encode(config)) + b"\n")
    return path
