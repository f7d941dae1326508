"""Taking back the last wave that landed, with a new commit. History is not rewritten."""

import os

from msgspec import Struct

from seawall.core.text import some_of, well_formed
from seawall.git.advance import Advance, advance, check_way_is_clear
from seawall.git.history import (
    Commit,
    changes,
    commits_that_mention,
    is_ancestor,
    make_commit,
    resolve,
    tree_of,
)
from seawall.git.trees import merge_trees
from seawall.waves.bookkeeping import commit_on_target, set_state
from seawall.waves.cleanup import Unlanded, remarks_on, retire
from seawall.waves.landing.transaction import LANDED, ONTO, UNDONE
from seawall.waves.names import command_for, post_of
from seawall.waves.plan.completion import reopen
from seawall.waves.plan.editor import editing
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.freeze import thaw
from seawall.waves.plan.locating import PLANS, live_path, plans_in
from seawall.waves.plan.reader import Plan, load
from seawall.waves.plan.states import State
from seawall.waves.progress import History, agent_branches, label
from seawall.waves.recording import close_record, refuse_wave_agent
from seawall.waves.site import Site

_WAVE_REPORTS = ("stub_reports", "integration_reports", "wiring_validation_reports")


class Reversal(Struct, frozen=True):
    slug: str
    wave: int
    landed: str
    move: Advance
    changes: list[str]  # what the revert does, a line for each file


def plan_undo(site: Site, target: str = "") -> Reversal:
    """Nothing changes until the result is given to `undo`."""
    refuse_wave_agent(site)
    git, target = site.git, target or site.checked_out_branch()
    tip = site.tip_of(target)
    landing = _last_landing(site, target, tip)
    name = landing.trailer(LANDED)
    slug, _, number = name.rpartition("/")
    if not (onto := resolve(git, landing.trailer(ONTO))) or not is_ancestor(git, onto, landing.id):
        raise PlanError(
            f"Wave {number} of {slug} was merged by hand, or has been rebased since.",
            "Take its commits back with `git revert`.",
        )
    _refuse_later_wave(site, slug, int(number), target)
    # Merging a child of the landing that has the old files reverts just what the landing did.
    inverse = make_commit(git, tree_of(git, onto), [landing.id], name, sign=False)
    merged = merge_trees(git, tip, inverse)
    if merged.conflicts:
        raise PlanError(
            f"Later commits build on wave {number} of {slug} in {some_of(list(merged.conflicts))}.",
            "Revert those first.",
        )
    message = f"Revert wave {number} of {slug}\n\n{UNDONE}: {name}"
    move = Advance(target, tip, make_commit(git, merged.tree, [tip], message))
    check_way_is_clear(git, move)
    verbs = {"A": "restore", "D": "delete"}
    lines = [f"{verbs.get(c.kind, 'revert')} {c.path}" for c in changes(git, tip, move.new)]
    return Reversal(slug, int(number), landing.id, move, list(map(well_formed, lines)))


def undo(site: Site, reversal: Reversal) -> None:
    with site.locked():
        advance(site.git, reversal.move, site.intent_file)
        if plan := _plan_named(site, reversal.slug):
            start_over(site, plan, reversal.wave, reversal.move.branch)


def _last_landing(site: Site, target: str, tip: str) -> Commit:
    undone = set()
    for commit in commits_that_mention(site.git, [f"{LANDED}: ", f"{UNDONE}: "], tip):
        name = commit.trailer(LANDED)
        if name.rpartition("/")[2].isdecimal() and name not in undone:
            return commit
        undone.add(commit.trailer(UNDONE))
    raise PlanError(f"No wave that Seawall landed is on {target}.", "Name another with --target.")


def _refuse_later_wave(site: Site, slug: str, number: int, target: str) -> None:
    if plan := _plan_named(site, slug):
        history = History(site, plan.manifest, target)
        for wave in plan.manifest.waves:
            if wave.number > number and history.has_landed(wave):
                raise PlanError(
                    f"Wave {wave.number} of {slug} was merged by hand on top of wave {number}.",
                    "Take the commits of both back with `git revert`.",
                )
    for record in site.records.of_plan(slug):
        if record.seats and record.wave > number:
            raise PlanError(
                f"Wave {record.wave} of {slug} is under way, and builds on wave {number}.",
                "Land it, or set it aside with "
                f"`{command_for('cleanup', record.manifest, record.wave)} --force`.",
            )


def _plan_named(site: Site, slug: str) -> Plan | None:
    for record in site.records.of_plan(slug)[-1:]:
        if os.path.exists(path := live_path(record.manifest, site.root)):
            return load(path)
    shelf = plans_in(f"{site.root}/{PLANS}", include_archived=True)
    return next((plan for plan in shelf.plans if plan.slug == slug), None)


def start_over(site: Site, plan: Plan, number: int, target: str) -> None:
    """The manifest is changed last, so that an interrupted run is noticed and done again."""
    wave = plan.manifest.wave(number)
    posts = {(plan.slug, number, agent.id) for agent in wave.agents}
    branches = [branch for branch in agent_branches(site) if post_of(branch) in posts]
    remarks = remarks_on(retire(site, branches, site.tip_of(target), Unlanded.RESCUE_ALL))
    if record := site.records.load(plan.slug, number):
        close_record(site, record)
    path = reopen(plan.path)
    with editing(path) as draft:
        set_state(draft, State.WAVE_PENDING)
        thaw(draft)
        draft.remove((*draft.manifest.place_of_wave(number), "base_commit"))
        for agent in wave.agents:
            draft.remove(("completion_reports", agent.id))
        for section in _WAVE_REPORTS:
            draft.remove((section, f"wave{number}"))
    message = f"chore: reopen {label(plan.slug, number)}"
    for remark in remarks + commit_on_target(site, target, {plan.path, path}, message):
        site.progress(remark)
