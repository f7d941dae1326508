"""How to add an optional feature's libraries to this very installation."""

import os
import re
import shlex
import sys
from importlib.metadata import requires


def command_to_add(extra: str) -> str:
    """It names the libraries: `seawall[extra]` would ask PyPI for a package that is not ours."""
    wanted = re.compile(rf"""(.+?) *; *extra == ['"]{extra}['"]""")
    libraries = [found[1] for each in requires("seawall") or () if (found := wanted.match(each))]
    return shlex.join([*_installer(), *libraries])


def _installer() -> list[str]:
    if os.path.exists(f"{sys.prefix}/pipx_metadata.json"):
        return ["pipx", "inject", os.path.basename(sys.prefix)]
    if os.path.exists(f"{sys.prefix}/uv-receipt.toml"):
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-m", "pip", "install"]
