"""The /checkpoint and /learn skills."""

import os

from seawall.system.files import peek_text

NAMES = ("checkpoint", "learn")


def files() -> dict[str, str]:
    """Each text by its path below a host's directory."""
    here = os.path.dirname(__file__)
    return {f"skills/{name}/SKILL.md": peek_text(f"{here}/{name}/SKILL.md") for name in NAMES}
