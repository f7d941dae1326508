"""Moving branches of several repositories: once one has moved, the rest are owed.

Git has no transaction across repositories. So each gets a note of all the moves before any is
made, and whoever next locks one of them settles it.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import msgspec
from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.git.advance import Advance, BranchMovedError, advance, check_way_is_clear
from seawall.git.history import HEADS, is_ancestor, make_commit, resolve
from seawall.git.runner import GitRunner
from seawall.git.trees import merge_trees
from seawall.system.files import read_bytes, write_atomically
from seawall.system.versions import decode_versioned

JOINT_VERSION = 1
_OWED = "refs/seawall/owed"  # keeps a commit that no branch has yet from being collected


class Party(Protocol):
    """A repository, which must be locked."""

    root: str
    git: GitRunner
    intent_file: str
    joint_file: str


class Joint(Struct, frozen=True):
    moves: dict[str, Advance]  # by the repository's root, in the order in which they are made
    version: int = JOINT_VERSION


class HalfLandedError(SeawallError):
    """Some of the branches have moved, and something keeps another from following."""


def advance_together(moves: Sequence[tuple[Party, Advance]]) -> list[str]:
    """The result is what a person should know. BranchMovedError means that none has moved."""
    (first, first_move), *rest = moves
    if not rest:
        advance(first.git, first_move, first.intent_file)
        return []
    for party, move in moves:
        if resolve(party.git, HEADS + move.branch) != move.old:
            raise BranchMovedError(f"{move.branch} of {party.root} has moved meanwhile.")
        check_way_is_clear(party.git, move)
    joint = Joint({party.root: move for party, move in moves})
    for party, move in moves:
        party.git.run("update-ref", _OWED, move.new)
        write_atomically(party.joint_file, msgspec.json.encode(joint))
    parties = {party.root: party for party, _ in moves}
    try:
        advance(first.git, first_move, first.intent_file)
    except SeawallError:
        if not os.path.exists(first.intent_file):  # or else it has begun to write files
            _forget(joint, parties.__getitem__)
        raise
    return settle(joint, parties.__getitem__) or []


def joint_in(path: str) -> Joint | None:
    if (data := read_bytes(path)) is None:
        return None
    if not (joint := decode_versioned(data, Joint, JOINT_VERSION, path)):
        raise SeawallError(f"{path} notes an unfinished landing, and cannot be read. Remove it.")
    return joint


def settle(joint: Joint, party_at: Callable[[str], Party]) -> list[str] | None:
    """Make the moves that are owed, and remark on them. None if no branch had moved at all."""
    moves = [(party_at(root), move) for root, move in joint.moves.items()]
    owed = [(party, move) for party, move in moves if not _has_arrived(party.git, move)]
    remarks = None
    if len(owed) < len(moves):
        remarks = [remark for party, move in owed for remark in _follow(party, move)]
    _forget(joint, party_at)
    return remarks


def _has_arrived(git: GitRunner, move: Advance) -> bool:
    tip = resolve(git, HEADS + move.branch)
    return bool(tip and resolve(git, move.new)) and is_ancestor(git, move.new, tip)


def _follow(party: Party, move: Advance) -> Iterator[str]:
    try:
        tip = resolve(party.git, HEADS + move.branch)
        if tip != move.old:
            move = _on_top_of(party.git, tip, move)
            yield (
                f"{move.branch} of {party.root} moved during the landing. The two are merged, "
                "and no gate has seen that merge."
            )
        advance(party.git, move, party.intent_file)
    except SeawallError as error:
        raise HalfLandedError(
            f"A landing has reached another repository, and not yet {party.root}. {error}"
        ) from error


def _on_top_of(git: GitRunner, tip: str, move: Advance) -> Advance:
    merged = merge_trees(git, tip, move.new) if tip else None
    if merged is None or merged.conflicts:
        raise SeawallError(
            f"Run `git merge {move.new}` on {move.branch} there, settle any conflict and commit. "
            "Then run this again."
        )
    message = "Merge a landing that was interrupted"
    return Advance(move.branch, tip, make_commit(git, merged.tree, [tip, move.new], message))


def _forget(joint: Joint, party_at: Callable[[str], Party]) -> None:
    for party in map(party_at, joint.moves):
        if joint_in(party.joint_file) == joint:
            party.git.run("update-ref", "-d", _OWED)
            os.unlink(party.joint_file)
