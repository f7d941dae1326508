"""Ids for new agents: A to Z, then A2 to Z9."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

from seawall.waves.plan.errors import PlanError

_GENERATIONS = ("", *"23456789")
ALL_IDS = [letter + generation for generation in _GENERATIONS for letter in ascii_uppercase]


def assign_ids(count: int, grouping: Sequence[Sequence[str]] | None = None) -> list[str]:
    """With a list of tags for each agent, those with the same first tag share a letter."""
    if grouping is None:
        return ALL_IDS[:count]
    if len(grouping) != count:
        message = f"The grouping describes {len(grouping)} agents, not {count}."
        raise PlanError(message, "Give one list of tags for each agent.")
    groups = [tags[0] if tags else index for index, tags in enumerate(grouping)]
    sizes = Counter(groups)
    if len(sizes) > len(ascii_uppercase) or max(sizes.values()) > len(_GENERATIONS):
        raise PlanError("There are not enough ids.", "Use at most 26 groups of 9 agents.")
    unused = {
        group: iter([letter + generation for generation in _GENERATIONS])
        for group, letter in zip(sizes, ascii_uppercase, strict=False)
    }
    return [next(unused[group]) for group in groups]
