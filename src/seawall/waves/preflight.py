"""What must hold before agents start. Each check raises, or yields warnings."""

import os
from collections.abc import Iterator

from seawall.core.text import some_of, well_formed
from seawall.git.checkout import uncommitted
from seawall.git.project import LOCAL_CONFIG, PROJECT_CONFIG
from seawall.git.repository import find_repository
from seawall.git.trees import entry_at
from seawall.git.worktrees import list_worktrees
from seawall.system.paths import real
from seawall.waves.names import command_for, is_housekeeping, post_of
from seawall.waves.plan.amendments import require_open
from seawall.waves.plan.critic import critic_objection
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.locating import PLANS
from seawall.waves.plan.model import Scaffold
from seawall.waves.plan.ownership import normalise
from seawall.waves.plan.reader import Plan
from seawall.waves.plan.settings import CONFIG, repo_paths
from seawall.waves.plan.validation import require_valid, validate
from seawall.waves.progress import History
from seawall.waves.site import Site

Warnings = Iterator[str]

_TOOLING = (PROJECT_CONFIG, LOCAL_CONFIG, CONFIG, ".worktreeinclude")


def orphans(site: Site, plan: Plan, number: int) -> Warnings:
    for worktree in list_worktrees(site.git)[1:]:
        post = post_of(worktree.branch)
        if post and post[:2] != (plan.slug, number):
            yield f"Another wave has a worktree at {worktree.path}."


def validity(site: Site, plan: Plan, number: int) -> Warnings:
    require_open(plan)
    plan.manifest.wave(number)
    validation = validate(plan, site.root, number)
    if not validation.valid:
        require_valid(plan, site.root, number)
    yield from (f"{problem.code}: {problem.message}" for problem in validation.warnings)
    yield from site.policy.problems + site.policy.pending


def repository(site: Site, plan: Plan) -> Warnings:
    site.git.require_version()
    names = sorted({row.repo for row in plan.manifest.file_ownership if row.repo})
    if len(names) > 1:
        raise PlanError(
            f"The plan spans {some_of(names)}, and a wave lands in one repository only.",
            "Write a plan for each.",
        )
    home = find_repository(os.path.dirname(plan.path))
    expected = home.root if home else site.root
    if names:
        sibling = os.path.join(os.path.dirname(expected), names[0])
        stated = repo_paths(os.path.dirname(plan.path)) | repo_paths(site.root)
        expected = stated.get(names[0], sibling)
        if names[0] not in stated and names[0] == os.path.basename(site.root):
            expected = site.root
    if real(expected) != site.root:
        raise PlanError(
            f"The plan is for {expected}, not {site.root}.",
            f"Name that with --repo-dir, or correct `repos` in {CONFIG}.",
        )
    if (stated_path := plan.manifest.repository) and real(stated_path) != site.root:
        yield f"The plan was written for {stated_path}."


def target(site: Site) -> str:
    """The main checkout's branch, unless the person may well mean their own worktree's."""
    branch, here = site.checked_out_branch(), find_repository(site.start)
    if here and here.common_dir == site.repository.common_dir and here.root != site.root:
        raise PlanError(
            f"This is a worktree, and waves use the plan and the branch of {site.root}.",
            f"Run this there to land on {branch}, or name a branch with --merge-target.",
        )
    return branch


def earlier_waves(history: History, plan: Plan, number: int) -> None:
    for wave in plan.manifest.waves:
        if wave.number < number and not history.has_landed(wave):
            raise PlanError(
                f"Wave {wave.number} has not landed on {history.target}.",
                f"Land it first: `{command_for('finalize-wave', plan.path, wave.number)}`.",
            )


def critic(plan: Plan) -> Warnings:
    if objection := critic_objection(plan.manifest):
        raise PlanError(
            objection, "Record a review with `set-critic-review`, or pass --skip-critic."
        )
    yield from filter(None, [critic_objection(plan.manifest, auto=False)])


def scaffolds(site: Site, plan: Plan, tip: str, number: int) -> Warnings:
    for scaffold in plan.manifest.scaffolds:
        if not (fault := scaffold_fault(site, scaffold, tip)):
            continue
        if scaffold.is_committed and number > 1:  # an earlier wave may have replaced it
            yield fault
        else:
            raise PlanError(fault, "Commit it, then set its status to `committed (SHA)`.")


def scaffold_fault(site: Site, scaffold: Scaffold, tip: str) -> str:
    if not scaffold.is_committed:
        return f"The scaffold {scaffold.file_path} is {scaffold.status or 'pending'}."
    path = normalise(scaffold.file_path)
    if path.startswith(("/", "..")) or entry_at(site.git, tip, path) is None:
        return f"The scaffold {scaffold.file_path} is marked as committed, but Git has not got it."
    return ""


def uncommitted_work(site: Site, plan: Plan) -> list[str]:
    """What is in the main checkout and would be in no worktree. Plans and settings do not count."""
    return uncommitted_beside(site, plan.path)


def uncommitted_beside(site: Site, manifest: str) -> list[str]:
    """The same for a plan that need not be written yet."""
    exempt = (*_TOOLING, site.relative(manifest))
    return [
        well_formed(path)
        for path in uncommitted(site.git)
        if path not in exempt
        and not path.startswith((f"{PLANS}/", ".claude/"))
        and not is_housekeeping(path)
    ]
