"""The models that polywave.config.json chooses."""

import os
from itertools import islice

import msgspec
from msgspec import Struct

from seawall.system.files import read_text
from seawall.system.paths import ancestry, real
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.settings import CONFIG

_LEVELS_SEARCHED = 10


class _Config(Struct):
    agent: dict[str, object] | None = None


def agent_models(start: str) -> dict[str, str]:
    """By role, from the nearest config at or above `start`."""
    for directory in islice(ancestry(real(start)), _LEVELS_SEARCHED):
        path = os.path.join(directory, CONFIG)
        if (text := read_text(path)) is None:
            continue
        try:
            chosen = msgspec.json.decode(text, type=_Config).agent or {}
        except msgspec.DecodeError as error:
            raise PlanError(f"{path}: {error}", "Correct the file, or remove it.") from error
        return {k.removesuffix("_model"): v for k, v in chosen.items() if isinstance(v, str)}
    return {}
