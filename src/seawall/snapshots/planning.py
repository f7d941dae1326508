"""Working out what a restore would do: of a snapshot, of the last call, or of some paths."""

import os
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from seawall.core.errors import SeawallError
from seawall.core.text import quote, some_of
from seawall.snapshots import catalogue, chunks
from seawall.snapshots.checkouts import moved
from seawall.snapshots.history import History, Ref, histories
from seawall.snapshots.model import REGENERABLE, Snapshot, Status, Version, outermost, root_of
from seawall.snapshots.workspace import Workspace
from seawall.system.paths import ancestry

State = dict[str, Version]


class Restoration(Struct):
    """Paths are absolute."""

    snapshot: Snapshot | None = None
    takes_back: bool = False  # the snapshot's call, and no more
    missing: State = {}
    changed: State = {}
    removed: State = {}  # made since, and to go
    refs: list[Ref] = []
    present: State = {}  # what the changed ones are now
    kept: list[str] = []  # made since, and to stay
    skipped: dict[str, str] = {}  # path, and why it cannot come back
    unheld: list[str] = []  # without a copy, but still there
    saved_as: str = ""  # once it is done: the snapshot of the files as they were

    @property
    def paths(self) -> list[str]:
        return [*self.missing, *self.changed, *self.removed, *(ref.path for ref in self.refs)]

    @property
    def size(self) -> int:
        """How many files it concerns. A directory counts only if nothing in it does."""
        return len(set(self.paths) - set(map(os.path.dirname, self.paths)))


class Planner:
    """`wanted` are files or directories, all if there are none. If `exact`, newer files go."""

    def __init__(self, workspace: Workspace, wanted: Collection[str], *, exact: bool) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._wanted = set(wanted)
        self._exact = exact
        self._plan = Restoration()
        self._has_met_a_loss = False

    def of_snapshot(self, snapshot: Snapshot) -> Restoration:
        """One of another worktree, or of a checkout that has gone, is restored here."""
        then, scope = catalogue.held_by(self._database, snapshot), snapshot.scope
        old, new = snapshot.checkout, self._workspace.root
        if self._workspace.adopts(snapshot) and not any(root_of(p, [old]) for p in self._wanted):
            own = (v for v in then.values() if not v.in_git and v.path != f"{old}/.git")
            then = {(path := moved(v.path, old, new)): replace(v, path=path) for v in own}
            scope = tuple(moved(path, old, new) for path in scope if path != old + "/.git")
        held = {above for path in then for above in ancestry(path)}
        if unknown := sorted(self._wanted - held):
            names = some_of([self._workspace.shown(path) for path in unknown])
            raise SeawallError(f"Snapshot {snapshot.id} does not hold {names}.")
        now = self._begin(snapshot, scope or outermost(then))
        others = self._other_worktrees(now)
        for version in then.values():
            if self._is_plain(version) and not root_of(version.path, others):
                self._bring_back(version, now)
        newer = (v for p, v in now.items() if p not in then and not root_of(p, others))
        self._add_newer(newer, then)
        self._add_histories(then, now, None)
        return self._plan

    def of_last_call(self) -> Restoration:
        """If no call has removed or replaced a file, of the newest snapshot that differs."""
        workspace = self._workspace
        workspace.refresh_running()
        for call in workspace.calls_with_changes():
            if call.before == "command" and _does_something(plan := self._of_call(call)):
                return plan
        for snapshot in () if self._has_met_a_loss else workspace.snapshots():
            if snapshot.before != "restore" and self._concerns(snapshot):
                with_edit = snapshot.before == "edit"
                plan = self._of_call(snapshot) if with_edit else self.of_snapshot(snapshot)
                if _does_something(plan) or (self._exact and plan.kept):
                    return plan
        if not workspace.snapshots():
            raise SeawallError("There are no snapshots of this checkout yet.")
        return Restoration()

    def of_paths(self) -> Restoration:
        """Of each, the latest version that differs from what is there now."""
        now = self._begin(None, self._wanted)
        for path in sorted(self._wanted):
            every = list(catalogue.versions_under(self._database, path, "1"))
            past = sorted((v for v in every if v.died is not None), key=lambda v: -(v.died or 0))
            if not every:
                raise SeawallError(
                    f"{quote(self._workspace.shown(path))} is neither the id of a snapshot nor a "
                    "path that one holds. `seawall restore` lists them."
                )
            own = [version for version in past if version.path == path]
            is_directory = own[0].is_directory if own else any(v.path != path for v in every)
            if is_directory:
                self._add_directory(path, past, now)
            else:
                self._add_file([v for v in own if not v.equals(now.get(path))], now)
        return self._plan

    def _begin(self, snapshot: Snapshot | None, scope: Iterable[str]) -> State:
        self._plan = Restoration(snapshot)
        return self._workspace.present([*scope, *self._wanted])

    def _of_call(self, call: Snapshot) -> Restoration:
        database = self._database
        then, result = catalogue.ended_by(database, call), catalogue.made_by(database, call)
        lost = [v for v in then.values() if self._is_wanted(v.path) and self._is_loss(v, result)]
        self._has_met_a_loss |= call.before == "command" and not all(v.in_git for v in lost)
        if not lost or call.status == Status.TAKEN_BACK:
            return Restoration()
        now = self._begin(call, call.reach or outermost(then))
        self._plan.takes_back = True
        for version in lost:
            present = now.get(version.path)
            if not self._is_plain(version, call.reach):
                continue
            is_later = present and not (
                present.equals(result.get(present.path)) or version.equals(present)
            )
            if present and is_later and not present.is_directory:
                self._skip_later(version.path, call)
            else:
                self._bring_back(version, now)
        if any(version.in_git for version in lost):
            self._add_histories(catalogue.state(database, call.reach, call.tick), now, call)
        made = (v for p, v in result.items() if p not in then and v.equals(now.get(p)))
        self._add_newer(made if _does_something(self._plan) else (), then)
        return self._plan

    def _is_loss(self, version: Version, result: State) -> bool:
        after = result.get(version.path)
        if version.unsaved == REGENERABLE or (after and after.equals(version)):
            return False
        if version.made_by and self._workspace.is_temporary(version.path):
            return False  # the agent's own scratch file
        return not (after and chunks.only_grew(self._database, version, after))

    def _add_file(self, differing: list[Version], now: State) -> None:
        """The versions are the newest first."""
        if saved := next((version for version in differing if not version.unsaved), None):
            self._bring_back(saved, now)
            self._plan.snapshot = catalogue.snapshot_at(self._database, saved.ended_by)
        if differing and differing[0].is_left_out:
            which = "its latest version" if saved else "it"
            self._plan.skipped[differing[0].path] = f"{which} has no copy: {differing[0].unsaved}"

    def _add_directory(self, path: str, past: list[Version], now: State) -> None:
        """All that has gone from it, and what the latest such loss replaced."""
        latest = {version.path: version for version in reversed(past)}
        differing = [v for v in past if not v.equals(now.get(v.path)) and v.unsaved != REGENERABLE]
        gone = [v for v in latest.values() if v.path not in now and self._is_plain(v)]
        gone.sort(key=lambda version: -(version.died or 0))
        plain = [version for version in differing if self._is_plain(version)]
        if not (losses := gone or plain or differing):
            return
        event = latest[path] if path in latest and path not in now else losses[0]
        tick = event.ended_by or (event.died or 0) - 1
        call = self._plan.snapshot = catalogue.snapshot_at(self._database, event.ended_by)
        then = catalogue.state(self._database, [path], tick)
        if path in now or path not in latest:
            together = (event.ended_by, event.ended_by or event.died)
            ended = [v for v in then.values() if (v.ended_by, v.ended_by or v.died) == together]
        else:
            ended, gone = list(then.values()), []
        for version in {v.path: v for v in (*gone, *ended)}.values():
            if self._is_plain(version):
                self._bring_back(version, now)
        self._add_histories(then, now, call, overwrites=True)

    def _add_histories(
        self, then: State, now: State, call: Snapshot | None, *, overwrites: bool = False
    ) -> None:
        plan = self._plan
        every = histories(self._database, then, self._workspace.env)
        checked_out = {each.branch() for each in every if self._has_wanted_checkout(each)}
        for history in every:
            if not self._is_wanted(history.path) and not self._has_wanted_checkout(history):
                continue
            if not history.is_lost():
                files, refs = history.repairs(checked_out, with_refs=call is not None)
                plan.refs += refs
                for version in files:
                    self._bring_back(version, now)
            elif call and not overwrites and _has_later_commits(history, now, call):
                self._skip_later(history.path, call)
            elif not (link := history.worktree()) or os.path.exists(link) or link in plan.missing:
                self._replace_history(history, now)

    def _has_wanted_checkout(self, history: History) -> bool:
        return history.worktree() in self._plan.missing

    def _replace_history(self, history: History, now: State) -> None:
        for version in history.files.values():
            self._bring_back(version, now)
        # Objects do no harm, but a newer ref would hide a packed one.
        for path, version in now.items():
            name = path.removeprefix(f"{history.path}/")
            is_extra = name != path and path not in history.files and not version.is_directory
            if is_extra and not name.startswith(("objects/", "modules/", "worktrees/", "lfs/")):
                self._plan.removed[path] = version

    def _bring_back(self, version: Version, now: State) -> None:
        plan, path = self._plan, version.path
        present = now.get(path)
        if version.unsaved == REGENERABLE or path in plan.skipped:
            return
        if version.unsaved:
            if present and (version.equals(present) or not (version.stamp or version.ended_by)):
                plan.unheld.append(path)
            else:
                plan.skipped[path] = f"it has no copy: {version.unsaved}"
        elif not version.equals(present):
            obstacles = self._workspace.obstacles(version, now)
            if unsaved := next((each for each in obstacles if each.unsaved), None):
                name = self._workspace.shown(unsaved.path)
                plan.skipped[path] = f"{name} is in the way, and has no copy: {unsaved.unsaved}"
                return
            others = (each for each in obstacles if each.path != path)
            plan.removed |= {each.path: each for each in others if each.path not in plan.changed}
            plan.removed.pop(path, None)
            if present:
                plan.changed[path], plan.present[path] = version, present
            else:
                plan.missing[path] = version

    def _add_newer(self, versions: Iterable[Version], then: State) -> None:
        plan = self._plan
        unread = {path for path, version in then.items() if version.unsaved}
        for version in versions:
            path = version.path
            if version.in_git or path.endswith("/.git") or not self._is_wanted(path):
                continue
            if version.is_directory or path in plan.removed or root_of(path, unread):
                continue
            if self._exact and not version.unsaved and self._may_remove(path):
                plan.removed[path] = version
            else:
                plan.kept.append(path)

    def _may_remove(self, path: str) -> bool:
        """A migrated snapshot knows nothing of ignored files, so they only seem new."""
        snapshot = self._plan.snapshot
        return not (snapshot and snapshot.tick < 0 and path not in self._workspace.unignored())

    def _skip_later(self, path: str, call: Snapshot) -> None:
        command = f"seawall restore {call.id} {self._workspace.shown(path)}"
        self._plan.skipped[path] = f"it has changed again since. To overwrite that: {command}"

    def _other_worktrees(self, now: State) -> set[str]:
        """Those that lie in this checkout are other agents', unless they are asked for."""
        links = (path.removesuffix("/.git") for path in now if path.endswith("/.git"))
        nested = (root for root in links if root in self._workspace.worktrees())
        return {r for r in nested if not any(root_of(each, [r]) for each in self._wanted)}

    def _concerns(self, snapshot: Snapshot) -> bool:
        held = catalogue.held_by(self._database, snapshot) if self._wanted else {}
        return all(path in held for path in self._wanted)

    def _is_wanted(self, path: str) -> bool:
        return not self._wanted or bool(root_of(path, self._wanted))

    def _is_plain(self, version: Version, named: Collection[str] = ()) -> bool:
        """Whether it is wanted, and no part of a Git directory but one that was named."""
        if not version.in_git:
            return self._is_wanted(version.path)
        root = root_of(version.path, {*self._wanted, *named})
        return "/.git/" in root and self._is_wanted(version.path)


def _does_something(plan: Restoration) -> bool:
    return bool(plan.paths or plan.skipped)


def _has_later_commits(history: History, now: Mapping[str, Version], call: Snapshot) -> bool:
    branches = (v for path, v in now.items() if path.startswith(f"{history.path}/refs/heads/"))
    later = (v for v in branches if not v.is_directory and v.born > call.tick != v.made_by)
    return any(not version.equals(history.files.get(version.path)) for version in later)
