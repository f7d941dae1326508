"""Merge aside, verify, then move the target once. Until that last step nothing has changed."""

import os
from collections.abc import Callable, Collection, Sequence

from seawall.core.text import some_of
from seawall.git.advance import Advance, BranchMovedError, advance, check_way_is_clear
from seawall.git.history import append_to_message, commits_that_mention, make_commit, tree_of
from seawall.waves.gates import GateResult, failures, needless_for, skipped
from seawall.waves.landing.candidate import Candidate
from seawall.waves.landing.merging import Branch, merge_aside
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.model import Gate
from seawall.waves.site import Site

LANDED = "Seawall-Landed"
UNDONE = "Seawall-Undone"
RECORDED = "Seawall-Recorded"  # on a plain commit: a rebase drops the merge that has LANDED
VERDICTS = (LANDED, UNDONE, RECORDED)
ONTO = "Seawall-Onto"  # where the target was, so that the landing can be reverted exactly

_ATTEMPTS = 3

Inspection = Callable[[Candidate, str], None]  # also given the commit that it is built on


class GatesFailedError(PlanError):
    """The branches merge, and the result is wrong."""


class Landing:
    """Use it with the repository locked. The results of a failed attempt can still be read."""

    def __init__(
        self,
        site: Site,
        target: str,
        branches: Sequence[Branch],
        gates: Sequence[Gate],
        protected: Collection[str] = (),
        *,
        is_whole: bool = True,
    ) -> None:
        """Unless `is_whole`, part of the work is on the target already."""
        self.results: list[GateResult] = []
        self.warnings: list[str] = []
        self._site = site
        self._target = target
        self._branches = branches
        self._gates = gates
        self._protected = protected
        self._is_whole = is_whole
        self._changed = [path for branch in branches for path in branch.changed]

    def rehearse(self, *, use_cache: bool = True) -> list[GateResult]:
        """What the gates say of the merged code."""
        self._run_gates(self._build(self._site.tip_of(self._target)), use_cache)
        return self.results

    def verify(self, inspect: Inspection) -> Advance:
        """The move that would land verified code. `inspect` sees it before the gates do."""
        onto = self._site.tip_of(self._target)
        candidate = self._build(onto)
        inspect(candidate, onto)
        # Gates can be slow, so learn first whether their verdict could be acted on.
        check_way_is_clear(self._site.git, Advance(self._target, onto, candidate.commit))
        self._run_gates(candidate, use_cache=True)
        if failed := failures(self.results):
            if os.path.exists(f"{candidate.path}/.gitmodules"):
                failed += " Its submodules are checked out only if [commands] setup does that."
            raise GatesFailedError(
                f"The merged code fails. {failed}",
                f"Look at it in {candidate.path}, commit a correction on the owner's branch, "
                "then run this again.",
            )
        return Advance(self._target, onto, candidate.commit)

    def land(self, label: str, inspect: Inspection) -> str:
        """The target's new tip."""
        for _ in range(_ATTEMPTS):
            move = self._sealed(self.verify(inspect), label)
            try:
                advance(self._site.git, move, self._site.intent_file)
            except BranchMovedError as moved:
                self._site.progress(f"{moved} Merging and verifying again.")
            else:
                return move.new
        raise PlanError(
            f"{self._target} moved during each of {_ATTEMPTS} verifications.",
            "Run this again when it is quiet.",
        )

    def _build(self, onto: str) -> Candidate:
        merged = merge_aside(self._site, self._target, onto, self._branches)
        for forged in commits_that_mention(self._site.git, VERDICTS, merged, onto):
            if any(map(forged.trailer, VERDICTS)):
                raise PlanError(
                    f"Commit {forged.id[:10]} has a Seawall trailer, which would be believed.",
                    "Reword that commit on its branch.",
                )
        candidate = Candidate(self._site, merged, self._protected)
        self.warnings = candidate.warnings
        candidate.regenerate_lockfiles(self._changed)
        return candidate

    def _run_gates(self, candidate: Candidate, use_cache: bool) -> None:
        needless = needless_for(self._changed, self._gates) if self._is_whole else []
        needed = [gate for gate in self._gates if gate not in needless]
        self.results = candidate.run_gates(needed, use_cache=use_cache)
        if needed and (altered := candidate.altered()):
            self.warnings.append(
                f"A gate or the setup changed {some_of(altered)}, and that was left out. "
                "To keep such changes, give the gate `fix: true`."
            )
        self.results += (skipped(gate, "only documentation changed") for gate in needless)
        self.warnings += (r.headline for r in self.results if not r.passed and not r.required)
        if others := [path for path in candidate.fixed if path not in self._changed]:
            self.warnings.append(f"A `fix` gate also changed {some_of(others, 10)}.")

    def _sealed(self, move: Advance, label: str) -> Advance:
        """The same tree, under a message which says for good that it has landed."""
        git = self._site.git
        trailers = f"{LANDED}: {label}" + (f"\n{ONTO}: {move.old}" if self._is_whole else "")
        if move.new == move.old:
            message = f"chore: verify {label}\n\n{trailers}"
            sealed = make_commit(git, tree_of(git, move.old), [move.old], message)
        else:
            sealed = append_to_message(git, move.new, trailers)
        return Advance(move.branch, move.old, sealed)
