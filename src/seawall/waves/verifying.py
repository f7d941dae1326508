"""The steps of a landing, one at a time, for scripts that take them so. None moves a branch."""

from collections.abc import Sequence
from typing import Any

from seawall.core.text import well_formed
from seawall.git.repository import find_repository
from seawall.waves.checkouts.commands import Shell, shell_in
from seawall.waves.gates import POST_MERGE, GateResult, gates_of, run_in_place
from seawall.waves.landing.merging import ConflictError, merge_aside
from seawall.waves.landing.transaction import Landing
from seawall.waves.plan.model import Gate
from seawall.waves.plan.reader import Plan, load
from seawall.waves.progress import History
from seawall.waves.record import WaveRecord
from seawall.waves.recording import record_or_stand_in
from seawall.waves.site import Site
from seawall.waves.work import Work, survey


def commit_summary(record: WaveRecord, works: Sequence[Work]) -> dict[str, Any]:
    agents = [
        {
            "agent": work.seat.agent,
            "branch": work.seat.branch,
            "commit_count": work.commit_count,
            "has_commits": work.commit_count > 0,
        }
        for work in works
    ]
    all_valid = all(work.commit_count for work in works)
    return {"base_commit": record.base, "agents": agents, "all_valid": all_valid}


def build_summary(results: Sequence[GateResult]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for kind in ("test", "lint"):
        ours = [result for result in results if result.type == kind]
        summary[f"{kind}_command"] = " && ".join(result.command for result in ours)
        summary[f"{kind}_passed"] = all(result.passed for result in ours)
        if output := "".join(result.stdout + result.stderr for result in ours):
            summary[f"{kind}_output"] = output
    return summary


def verify_commits(site: Site, path: str, number: int) -> dict[str, Any]:
    _, record, works = _wave_as_it_stands(site, load(path), number)
    return commit_summary(record, works)


def verify_build(site: Site, path: str) -> dict[str, Any]:
    gates = gates_of(load(path).manifest, site.settings.commands)
    # As one phase, so that a failure of lint does not leave the tests unrun.
    chosen = [Gate(g.type, g.command) for g in gates if g.type in ("test", "lint") and not g.fix]
    return build_summary(run_in_place(site, _shell_here(site), chosen, use_cache=False))


def run_gates(site: Site, path: str, number: int | None, *, use_cache: bool) -> list[GateResult]:
    """On a wave's merged branches if it has any to merge; otherwise in this checkout."""
    plan = load(path)
    gates = [gate for gate in plan.manifest.quality_gates.gates if gate.timing != POST_MERGE]
    shell = _shell_here(site)
    if number is not None and shell.root == site.root:
        history, _, works = _wave_as_it_stands(site, plan, number)
        if waiting := [w.as_branch(plan.manifest) for w in works if w.tip and not w.is_on_target]:
            with site.locked(read_only=True):
                landing = Landing(site, history.target, waiting, gates, [site.relative(path)])
                return landing.rehearse(use_cache=use_cache)
    return run_in_place(site, shell, gates, use_cache=use_cache)


def predict_conflicts(site: Site, path: str, number: int) -> dict[str, Any]:
    """Not a guess: the branches are merged, off to the side."""
    plan = load(path)
    history, _, works = _wave_as_it_stands(site, plan, number)
    waiting = [work for work in works if work.tip and not work.is_on_target]
    tip, conflicts = history.tip, []
    for work in waiting:
        try:
            tip = merge_aside(site, history.target, tip, [work.as_branch(plan.manifest)])
        except ConflictError as error:
            for file in error.paths:
                agents = [other.seat.agent for other in waiting if file in other.paths]
                conflicts.append({"file": well_formed(file), "agents": agents})
    return {"wave": number, "conflicts_detected": len(conflicts), "conflicts": conflicts}


def _wave_as_it_stands(
    site: Site, plan: Plan, number: int
) -> tuple[History, WaveRecord, list[Work]]:
    history = History(site, plan.manifest)
    record = record_or_stand_in(site, plan, number, history.target)
    return history, record, survey(site, plan.manifest, record, history)


def _shell_here(site: Site) -> Shell:
    checkout = find_repository(site.start)
    is_ours = checkout and checkout.common_dir == site.repository.common_dir
    return shell_in(site, checkout.root if checkout and is_ours else site.root)
