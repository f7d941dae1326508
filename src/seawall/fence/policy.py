"""The fence's part of the config, for its rule and for gates, which run without any rule."""

from typing import Annotated

from msgspec import Meta, Struct

from seawall.config.policy import Policy
from seawall.core.modes import Mode
from seawall.core.spec import RuleSpec

RULE = "seawall-fence"
DEFAULT_MODE = Mode.ENFORCE

Exempt = Annotated[
    tuple[Annotated[str, Meta(pattern=r"^[^\x00]+$")], ...],
    Meta(description="More directories in which fenced code may remove and overwrite files."),
]


class _Options(Struct):
    exempt: Exempt = ()


SPECS = {RULE: RuleSpec(id=RULE, mode=DEFAULT_MODE, options=_Options)}


def confines(mode: Mode) -> bool:
    """The kernel cannot ask, so `ask` refuses as `enforce` does."""
    return mode.rank >= Mode.ASK.rank


def exempted(policy: Policy) -> tuple[str, ...]:
    exempt: tuple[str, ...] = policy.rules[RULE].options.exempt  # type: ignore[attr-defined]
    return exempt
