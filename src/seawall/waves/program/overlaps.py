"""The files that several plans would change."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from seawall.waves.plan.ownership import enclosing_keys, path_key
from seawall.waves.plan.reader import Plan
from seawall.waves.plan.repositories import claims_of


class Overlap(Struct, frozen=True):
    file: str
    repo: str  # its root
    impls: list[str]  # in the order in which the plans were given


def overlaps_among(plans: Sequence[Plan]) -> list[Overlap]:
    claims = [(plan.slug, root, file) for plan in plans for root, file in claims_of(plan)]
    claimants: dict[tuple[str, str], set[str]] = {}
    for slug, root, file in claims:
        claimants.setdefault((root, path_key(file)), set()).add(slug)
    found: dict[tuple[str, str], Overlap] = {}
    for _, root, file in claims:
        slugs = {slug for key in enclosing_keys(file) for slug in claimants.get((root, key), ())}
        if len(slugs) > 1:
            ordered = [plan.slug for plan in plans if plan.slug in slugs]
            found.setdefault((root, path_key(file)), Overlap(file, root, ordered))
    return list(found.values())


def predecessors(plans: Sequence[Plan]) -> dict[str, list[str]]:
    """For each plan, those before it with which it shares a file."""
    before: dict[str, dict[str, None]] = {plan.slug: {} for plan in plans}
    for overlap in overlaps_among(plans):
        for position, slug in enumerate(overlap.impls):
            before[slug] |= dict.fromkeys(overlap.impls[:position])
    return {slug: list(earlier) for slug, earlier in before.items()}


def conflict_report(plans: Sequence[Plan]) -> dict[str, Any]:
    tiers: dict[str, int] = {}
    for slug, earlier in predecessors(plans).items():
        tiers[slug] = 1 + max((tiers[other] for other in earlier), default=0)
    sets = [[slug for slug in tiers if tiers[slug] == n] for n in sorted(set(tiers.values()))]
    return {"conflicts": overlaps_among(plans), "disjoint_sets": sets, "tier_suggestion": tiers}
