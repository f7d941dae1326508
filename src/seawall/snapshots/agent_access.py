"""How an agent's call would use the snapshots: by `seawall restore`, or by reading their store."""

import os
import re
from typing import Any

from msgspec import Struct

from seawall.api.context import Context
from seawall.shell.access import Access, Use
from seawall.shell.commands import UNKNOWN, Command, Place
from seawall.shell.options import Arguments, parse_arguments
from seawall.system.paths import covers, reaches_into, real


class RestoreCall(Struct, frozen=True):
    """One that changes something."""

    command: Command
    arguments: Arguments
    writes: list[Access]

    @property
    def forgets(self) -> bool:
        return self.arguments.has("--forget")

    def is_broad(self, root: str) -> bool:
        """Whether it would do more than bring back the paths that it names."""
        paths = [real(access.path) for access in self.writes]
        is_whole = not paths or any(covers(path, root) for path in paths)
        return is_whole or self.arguments.has("--exact")


def read_restore(command: Command) -> RestoreCall | None:
    if command.program != "seawall" or command.args[:1] != ("restore",):
        return None
    arguments = parse_arguments(command.args[1:])
    if command.place is not Place.HERE or arguments.has("--help", "-h", "--dry-run", "--print"):
        return None
    names = arguments.operands
    if not (names or arguments.has("--last", "--forget")):
        return None
    names = names[1:] if names and re.fullmatch(f"[0-9a-f]{{4,}}|{UNKNOWN}", names[0]) else names
    writes = [Access(Use.WRITE, command.path(name), True, None, command, name) for name in names]
    return RestoreCall(command, arguments, writes)


def looks_into_store(ctx: Context[Any]) -> bool:
    paths = [access.path for access in ctx.accesses if access.use is Use.READ]
    paths += (c.path(word) for c in ctx.commands for word in c.args[:50] if "snapshots" in word)
    paths += (command.cwd for command in ctx.commands)
    if isinstance(searched := ctx.tool.input.get("path"), str):
        paths.append(os.path.join(ctx.event.cwd, searched))
    near = [path for path in paths if "snapshots" in path]
    return any(reaches_into(real(path), real(ctx.dirs.snapshots)) for path in near)
