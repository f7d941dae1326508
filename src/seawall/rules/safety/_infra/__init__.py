"""Commands whose effect lies beyond the project, where neither Git nor a snapshot can undo it."""

import re
from collections.abc import Iterator, Sequence

from seawall.core.text import set_of
from seawall.rules.safety._infra.clouds import is_emulated, loss_in_cloud
from seawall.rules.safety._infra.losses import LISTED_BY_USER, Loss
from seawall.rules.safety._infra.services import loss_by_tool, loss_in_service
from seawall.rules.safety._infra.shapes import loss_by_shape
from seawall.shell.commands import Command
from seawall.shell.shapes import Shape, has_option, invocations

__all__ = ["loss_by_tool", "loss_from"]

_REHEARSALS = set_of(
    "--dry-run --dryrun --dryRun --dry_run --preview-only --what-if --help --generate-cli-skeleton "
    "--validate-only -DdryRun"
)
_TEST_SETTINGS = ("RAILS_ENV=test", "MIX_ENV=test", "--env=testing", "--env=test")
_READ_STDIN = ("redis-cli", "valkey-cli", "keydb-cli", "mongosh", "mongo")


def loss_from(command: Command, more: Sequence[str], allowed: Sequence[str]) -> Loss | None:
    """`more` and `allowed` are the user's own shapes."""
    for program, args in _readings(command):
        loss = (
            loss_by_shape(program, args)
            or loss_in_cloud(program, args)
            or loss_in_service(command)
            or (LISTED_BY_USER if _fits(more, program, args) else None)
        )
        if loss and not _is_harmless(command, args):
            return None if _fits(allowed, program, args) else loss
    return None


def _fits(shapes: Sequence[str], program: str, args: Sequence[str]) -> bool:
    return any(Shape(text).fits(program, args) for text in shapes)


def _readings(command: Command) -> Iterator[tuple[str, Sequence[str]]]:
    yield from invocations(command)
    if command.program in ("bun", "yarn") and command.args[:1] in (("run",), ("x",)):
        yield from ((program, command.args[2:]) for program in command.args[1:2])
    if command.stdin and command.program in _READ_STDIN:
        for line in command.stdin.splitlines()[:200]:
            yield command.program, line.split()


def _is_harmless(command: Command, args: Sequence[str]) -> bool:
    """A dry run, a request for help, or a loss in what is only there for tests."""
    settings = (*args, *(f"{name}={value}" for name, value in command.env.items()))
    return (
        "-help" in args
        or args[-1:] in (("-h",), ("help",))
        or has_option(args, tuple(_REHEARSALS))
        or any(setting in settings for setting in _TEST_SETTINGS)
        or any(re.match(r"-DaltDeploymentRepository=.*::file:", word) for word in args)
        or is_emulated(command)
    )
