"""The files of variables that a host loads, and passes on to its hooks."""

import re

from seawall.config.trust import TRUST_VARIABLE
from seawall.system.dirs import LOCATING_VARIABLES

_ASSIGNMENT = r"(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:](.*)"


def variables_in(text: str) -> dict[str, str]:
    return {name: value.strip() for name, value in re.findall(_ASSIGNMENT, text)}


def misleading(before: str, after: str) -> str:
    """How a change to such a file would lead hooks to another policy, if it would."""
    old, new = variables_in(before), variables_in(after)
    changed = (n for n in (*LOCATING_VARIABLES, TRUST_VARIABLE) if old.get(n) != new.get(n))
    return next((f"change {name}, by which Seawall finds its policy" for name in changed), "")
