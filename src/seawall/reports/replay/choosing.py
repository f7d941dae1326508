"""What to replay, and under which policy."""

import os
from collections.abc import Sequence

from seawall.config.layer import Layer, parse_layer
from seawall.config.loading import load_policy
from seawall.config.policy import Policy
from seawall.core.errors import SeawallError
from seawall.core.modes import Preset
from seawall.install.surroundings import Surroundings
from seawall.runtime.registry import built_in_specs
from seawall.system.files import read_text


def candidate_policy(here: Surroundings, preset: str, config: str) -> Policy:
    """Today's, with the file and then the preset on top. A mistake in the file is an error."""
    layers = []
    if config:
        if (text := read_text(config)) is None:
            raise SeawallError(f"There is no file {config}.")
        layers.append(parse_layer("candidate", config, text, built_in_specs()))
    if preset:
        layers.append(Layer("candidate", "--preset", {("preset",): Preset(preset)}))
    policy = load_policy(here.dirs, here.project, built_in_specs(), here.env, layers)
    known = here.policy().problems if config else policy.problems
    if mistakes := [problem for problem in policy.problems if problem not in known]:
        raise SeawallError(" ".join(mistakes[:5]))
    return policy


def transcripts_named(here: Surroundings, names: Sequence[str]) -> list[str]:
    """Each name is a file, a directory or a session's id. For none, the project's."""
    kept = here.host.transcripts
    if not names:
        return kept.of_project(here.project, here.env)
    paths = []
    for name in names:
        if os.path.isfile(name):
            paths.append(name)
        elif (
            found := kept.in_directory(name)
            if os.path.isdir(name)
            else kept.of_session(name, here.env)
        ):
            paths += found
        else:
            raise SeawallError(f"No transcript was found for {name}.")
    return paths
