"""What was approved when a tier was prepared: where it lands, and what verifies it."""

import os
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from seawall.git.history import HEADS, resolve
from seawall.system.files import make_private_dir, read_bytes, write_atomically
from seawall.system.versions import decode_versioned
from seawall.waves.gates import gates_of
from seawall.waves.names import checked_slug
from seawall.waves.plan.model import Gate
from seawall.waves.plan.repositories import layout_of, locate
from seawall.waves.program.progress import Member
from seawall.waves.program.reader import Program
from seawall.waves.site import Site
from seawall.waves.spanning import sites_of

TIER_VERSION = 1


class TierRecord(Struct, frozen=True):
    tier: int
    targets: dict[str, str]  # by the repository's root, with the program's own last
    gates: dict[str, list[Gate]]
    version: int = TIER_VERSION


def draw_up_tier(
    site: Site, program: Program, number: int, members: Sequence[Member], target: str = ""
) -> TierRecord:
    """Targets stay what they were when the tier was first prepared, unless one is named."""
    gates = _gates(site, program, members)
    roots = [each.root for m in members if m.plan for each in sites_of(m.site, m.plan)]
    others = dict.fromkeys(root for root in (*roots, *gates) if root != site.root)
    earlier = load_tier(site, program.slug, number)
    targets = {}
    for there in map(site.other, [*others, site.root]):
        kept = earlier.targets.get(there.root, "") if earlier else ""
        kept = kept if kept and resolve(there.git, HEADS + kept) else ""
        targets[there.root] = target or kept or there.checked_out_branch()
    return TierRecord(number, targets, gates)


def load_tier(site: Site, program: str, number: int) -> TierRecord | None:
    path = _path(site, program)
    record = decode_versioned(read_bytes(path), TierRecord, TIER_VERSION, path)
    return record if record and record.tier == number else None


def save_tier(site: Site, program: str, record: TierRecord) -> None:
    write_atomically(_path(site, program), msgspec.json.encode(record), private=True)
    for root in record.targets:  # from now on, waves there look for the branch of their plan
        make_private_dir(site.other(root).records.programs)


def close_tier(site: Site, program: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(site, program))


def _gates(site: Site, program: Program, members: Sequence[Member]) -> dict[str, list[Gate]]:
    """The program's or, so that no merge lands unverified, those of all the tier's plans."""
    stated = program.manifest.tier_gates
    roots = locate(filter(None, (gate.repo for gate in stated)), program.path, site.root)
    placed = [(roots.get(gate.repo, site.root), gate) for gate in stated]
    for member in () if stated else members:
        if plan := member.plan:
            layout = layout_of(plan, member.site.root)
            own = gates_of(plan.manifest, member.site.settings.commands)
            placed += ((layout.root_of(g.repo), replace(g, description="", repo="")) for g in own)
    gates: dict[str, list[Gate]] = {}
    for root, gate in dict.fromkeys(placed):
        gates.setdefault(root, []).append(gate)
    return gates


def _path(site: Site, program: str) -> str:
    return f"{site.records.programs}/{checked_slug(program)}.json"
