"""Snapshots and restorations, as `seawall restore` shows them."""

import time
from collections.abc import Iterator
from functools import cache
from typing import cast

from msgspec import Struct

from seawall.api.secrets import is_secret_file
from seawall.config.loading import load_policy
from seawall.core.errors import SeawallError
from seawall.core.text import count, shorten, some_of
from seawall.git.project import find_project
from seawall.git.snapshots.catalogue import Snapshot, list_snapshots
from seawall.git.snapshots.restoring import Restoration
from seawall.git.snapshots.saving import Photographer
from seawall.rules.safety import snapshot as rule
from seawall.runtime.registry import built_in_specs
from seawall.system.dirs import Dirs, home_of
from seawall.system.paths import real


class Listed(Struct, frozen=True):
    id: str
    time: str
    checkout: str
    branch: str
    before: str
    text: str
    left_out: dict[str, str]
    secrets: list[str]  # files that it holds, and whose names say that Git should ignore them

    def cells(self) -> list[str]:
        text = shorten(" ".join(self.text.split()), 70)
        return [self.id, self.time[:19].replace("T", " "), self.branch, f"{self.before}: {text}"]


class Restored(Struct, frozen=True):
    snapshot: Listed
    missing: list[str]
    changed: list[str]
    removed: list[str]
    kept: list[str]
    skipped: dict[str, str]
    saved_as: str  # the snapshot of the files as they were; empty if nothing was done


def photographer_at(directory: str, env: dict[str, str]) -> Photographer:
    """With the limits that the rule has there."""
    project = find_project(directory)
    if project.repository is None:
        raise SeawallError(f"{project.root} is not in a Git repository, where snapshots are kept.")
    policy = load_policy(Dirs(env), project, built_in_specs(), env)
    options = cast(rule.Snapshot, policy.rules[rule.Snapshot.id].options)
    return Photographer(project.repository, env, options.limits(project.root, real(home_of(env))))


def catalogue(photographer: Photographer, *, of_all_worktrees: bool) -> list[Listed]:
    snapshots = list_snapshots(photographer.git)
    return [listed(s) for s in snapshots if of_all_worktrees or s.series == photographer.series]


def listed(snapshot: Snapshot) -> Listed:
    facts = snapshot.facts
    taken = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(snapshot.nanoseconds // 10**9))
    where = (facts.checkout, facts.branch)
    secrets = [path for path in facts.modes if _looks_secret(path)]
    return Listed(snapshot.id, taken, *where, facts.before, facts.text, facts.left_out, secrets)


@cache
def _looks_secret(path: str) -> bool:
    return is_secret_file(f"/checkout/{path}", home="")


def restored(plan: Restoration, *, is_done: bool) -> Restored:
    paths = (plan.missing, plan.changed, plan.removed, plan.kept)
    return Restored(listed(plan.snapshot), *paths, plan.skipped, plan.present.id if is_done else "")


def remarks_on(snapshots: list[Listed]) -> Iterator[str]:
    omitted = {path: why for each in reversed(snapshots) for path, why in each.left_out.items()}
    for why in dict.fromkeys(omitted.values()):
        yield f"Left out ({why}): {some_of([p for p in omitted if omitted[p] == why], 20)}"
    if secrets := sorted({path for each in snapshots for path in each.secrets}):
        yield f"Snapshots hold {some_of(secrets, 20)}. If these are secret, add them to .gitignore."


def describe_plan(plan: Restoration) -> Iterator[str]:
    name, taken, _, occasion = listed(plan.snapshot).cells()
    yield f"Snapshot {name} of {taken}, before the {occasion}"
    steps = {"bring back": plan.missing, "overwrite": plan.changed, "remove": plan.removed}
    for verb, paths in steps.items():
        yield from (f"  {verb:10}  {path}" for path in paths)
    yield from (f"  {'skip':10}  {path} ({why})" for path, why in plan.skipped.items())
    if unheld := plan.unheld:
        yield f"The snapshot leaves out {some_of(unheld, 20)}. Harm done there is not undone."
    if plan.kept:
        newer = count(len(plan.kept), "newer file")
        yield f"{newer} will stay ({some_of(plan.kept)}). With --exact, such files are removed."
