"""What a tree holds, for comparing it before and after."""

import os
import stat
from pathlib import Path


def files_in(root, passing_over=(".git", ".claude")):
    """Every byte, mode and link, and the directories' modes."""
    found = {}
    for path in Path(root).rglob("*"):
        name = path.relative_to(root)
        if set(name.parts).isdisjoint(passing_over):
            mode = path.lstat().st_mode
            is_link = stat.S_ISLNK(mode)
            content = os.readlink(path) if is_link else path.is_file() and path.read_bytes()
            found[str(name)] = (mode, content)
    return found
