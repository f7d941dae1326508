"""The /checkpoint and /learn skills."""

import os

from seawall.system.files import peek_text

NAMES = ("checkpoint", "learn")


def files(name: str) -> dict[str, str]:
    """Each text of a skill, by its path below a host's directory."""
    return {f"skills/{name}/SKILL.md": peek_text(f"{os.path.dirname(__file__)}/{name}/SKILL.md")}
