import os
import re
from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Rule, Tool, described, objection, question
from seawall.api.places import is_disposable, resolved, workplace
from seawall.core.events import PreToolUse
from seawall.core.text import printable, quote, set_of
from seawall.shell.access import Access, Use
from seawall.shell.commands import UNKNOWN, Command, Place, normalised
from seawall.shell.options import parse_arguments
from seawall.system.paths import covers, from_home, is_within, real

Ctx = Context[PreToolUse]

_BY_NAME = "Remove only what you made, by name, inside the project: `rm -rf build`."
_IMAGE = "Work on an image file in the project, or leave the disk to the user."
_HISTORY = ("objects", "objects/pack", "refs", "refs/heads", "logs")
_HARMLESS_DEVICE = (
    r"/dev/(?:null|zero|full|u?random|std\w+|tty\w*|console|cu\..*|clipboard|"
    r"(?:fd|pts|shm|tcp|udp|mqueue)/.*)"
)
_FORMATTERS = set_of("mkfs mke2fs mkswap mkntfs mkdosfs newfs blkdiscard")
_ERASING_VERBS = set_of("erasedisk erasevolume zerodisk secureerase partitiondisk reformat")


class DestructiveFiles(Rule):
    """Stops the removal of whole trees that are not the agent's to remove, and harm to disks.

    Recursive removal (`rm -r`, `find -delete`, `find | xargs rm`) is refused for the project's
    root, all that is in it, its `.git`, the home directory, and anything outside the project and
    the temp directories. So are writes to devices, and `mkfs`. Links, `cd` and variables are
    followed. It asks about `rsync --delete`, and about a path that would be one of the first four
    if a variable were not set.

    Why: one wrong path takes everything below it, and no reflog covers files.

    Example: `cd .. && rm -rf other-service`

    Instead: `rm -rf build`, naming what the agent made inside the project.
    """

    id = "destructive-files"
    events = (PreToolUse,)
    tools = (Tool.SHELL, Tool.EDIT)
    mode = Mode.ENFORCE
    order = 10

    disposable: Annotated[
        tuple[str, ...], described("More directories in which anything may be removed.")
    ] = ()

    def check(self, ctx: Ctx) -> Iterator[Finding]:
        for access in ctx.accesses:
            if access.use is Use.READ or (
                access.command and access.command.place is Place.CONTAINER
            ):
                continue
            source = quote(access.command.source if access.command else ctx.tool.name)
            if access.use is Use.WRITE and _is_device(access.path):
                yield objection(f"{source} would write over {printable(access.path)}.", _IMAGE)
            elif access.use is Use.REMOVE and access.recursive:
                yield from self._judge_removal(access, source, ctx)
        for command in ctx.commands:
            if _formats_disk(command, ctx):
                yield objection(f"{quote(command.source)} would erase a disk.", _IMAGE)

    def _judge_removal(self, access: Access, source: str, ctx: Ctx) -> Iterator[Finding]:
        path = resolved(access.path)
        loss = path and (_precious(path, ctx) or self._foreign(path, ctx))
        if loss and access.command and access.command.program == "rsync":
            yield question(f"{source} may delete {printable(loss)}.", "Leave out --delete.")
        elif loss:
            yield objection(f"{source} would delete {printable(loss)}.", _BY_NAME)
        elif (emptied := _if_variables_are_empty(access, ctx)) and (
            loss := _precious(emptied, ctx)
        ):
            yield question(
                f"{source} would delete {printable(loss)} if a variable is not set.",
                'Have the shell check it: `rm -rf "${DIR:?}"/*`.',
            )

    def _foreign(self, path: str, ctx: Ctx) -> str:
        root = workplace(ctx)
        also = (real(os.path.join(root, from_home(each, ctx.home))) for each in self.disposable)
        if is_disposable(path, ctx) or any(is_within(path, directory) for directory in also):
            return ""
        return f"{path}, which is outside the project"


def _precious(path: str, ctx: Ctx) -> str:
    """What the path holds that must never go, if it does."""
    whole = re.sub(r"(/\*+|/\*\.\*)+$", "", path) or "/"  # all that is in it, is it
    root = workplace(ctx)
    places = {ctx.home: "the home directory", root: "the whole project"}
    places.setdefault(ctx.project.main_root, "the project's main checkout")
    for place, name in places.items():
        if covers(whole, place):
            return f"{name} ({place})" if whole != "/" else "every file on the machine"
    repository = ctx.project.repository
    for git_dir in {f"{root}/.git", *([repository.common_dir] if repository else [])}:
        if any(covers(whole, f"{git_dir}/{part}") for part in _HISTORY):
            return f"the repository's history ({git_dir})"
    return ""


def _if_variables_are_empty(access: Access, ctx: Ctx) -> str | None:
    """The path, if it rests on variables that nothing is known to set."""
    name, command = access.name, access.command
    if not command or name.sources or ":?" in command.source or name.variables <= ctx.env.keys():
        return None
    emptied = name.replace(UNKNOWN, "")
    return resolved(command.path(emptied)) if emptied else None


def _is_device(path: str) -> bool:
    path = normalised(path)
    return path.startswith("/dev/") and not re.fullmatch(_HARMLESS_DEVICE, path)


def _formats_disk(command: Command, ctx: Ctx) -> bool:
    family = re.split(r"[._]", command.program)[0]
    if family not in _FORMATTERS and family not in ("diskutil", "wipefs", "sgdisk", "parted"):
        return False
    arguments = parse_arguments(command.args, "-t --type -L -b")
    if family == "diskutil":
        return any(word.lower() in _ERASING_VERBS for word in command.args[:1])
    erases = family in _FORMATTERS or "mklabel" in command.args
    erases |= arguments.has("-a", "--all", "-Z", "--zap-all") and family != "parted"
    paths = [resolved(command.path(name)) for name in arguments.operands]
    return erases and any(path is None or not is_disposable(path, ctx) for path in paths)
