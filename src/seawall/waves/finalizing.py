"""Landing a wave: every agent's work, verified together, or none of it."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.core.text import printable, some_of
from seawall.git.history import added_lines, changes
from seawall.waves import preflight
from seawall.waves.analysis.checklist import populate_checklist
from seawall.waves.analysis.exports import unconnected_exports
from seawall.waves.analysis.stubs import scan_lines
from seawall.waves.analysis.wiring import check_wiring
from seawall.waves.bookkeeping import commit_on_target, save_state, set_state
from seawall.waves.cleanup import Unlanded, remarks_on, retire
from seawall.waves.commit_check import skipped_checks
from seawall.waves.errors import WaveError, reporting
from seawall.waves.gates import GateResult
from seawall.waves.landing.candidate import Candidate
from seawall.waves.landing.merging import Branch, ConflictError
from seawall.waves.landing.transaction import RECORDED, Landing
from seawall.waves.names import command_for, is_housekeeping
from seawall.waves.plan.editor import editing
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.freeze import changed_since_freeze, thaw
from seawall.waves.plan.model import IntegrationReport, StubReport, WiringGap, WiringReport
from seawall.waves.plan.ownership import Territory
from seawall.waves.plan.reader import load
from seawall.waves.plan.states import State
from seawall.waves.progress import History, label
from seawall.waves.recording import close_record, frozen_hash, record_or_stand_in, refuse_wave_agent
from seawall.waves.site import Site
from seawall.waves.verifying import build_summary, commit_summary
from seawall.waves.work import Obstacle, Work, obstacles, remarks, survey

HERE = "."  # the key of this repository's results


class Options(Struct, frozen=True):
    target: str = ""
    skip_merge: bool = False
    dry_run: bool = False
    clean_up: bool = True
    hotfix: Branch | None = None  # lands with the wave; its changes are for the caller to check


class Merge(Struct, frozen=True, omit_defaults=True):
    agent: str
    branch: str
    success: bool
    error: str = ""


class Finalized(Struct):
    wave: int
    success: bool = False
    dry_run: bool = False
    cross_repo: bool = False
    build_passed: bool = False
    integration_action_required: bool = False
    target: str = ""
    commit: str = ""
    verify_commits: dict[str, Any] = {}
    gate_results: dict[str, list[GateResult]] = {}
    merge_result: dict[str, Any] = {}
    verify_build: dict[str, Any] = {}
    cleanup_result: dict[str, Any] = {}
    stub_report: StubReport = StubReport()
    integration_report: IntegrationReport = IntegrationReport()
    wiring_report: WiringReport = WiringReport()
    wiring_gaps: Sequence[WiringGap] = ()
    warnings: list[str] = []


def finalize_wave(site: Site, path: str, number: int, options: Options) -> Finalized:
    result = Finalized(number, dry_run=options.dry_run)
    with reporting(result):
        refuse_wave_agent(site)
        with site.locked(read_only=options.dry_run):
            _Finalization(site, path, options, result).run()
    return result


def merge_wave(site: Site, path: str, number: int, target: str = "") -> Any:
    """The same landing with no cleanup, told as a list of merges."""
    try:
        result = finalize_wave(site, path, number, Options(target, clean_up=False))
    except WaveError as error:
        error.details |= error.details["merge_result"].get(HERE, {"merges": []})
        raise
    return result.merge_result[HERE]


class _Finalization:
    def __init__(self, site: Site, path: str, options: Options, result: Finalized) -> None:
        self._site = site
        self._options = options
        self._result = result
        self._plan = plan = load(path)
        self._wave = plan.manifest.wave(result.wave)
        self._warn(*preflight.repository(site, plan))
        approved = site.records.load(plan.slug, result.wave)
        self._is_approved = approved is not None
        target = options.target or (approved.target if approved else "")
        self._history = History(site, plan.manifest, target)
        self._target = result.target = self._history.target
        self._record = record_or_stand_in(site, plan, result.wave, self._target)
        self._works: list[Work] = []

    def run(self) -> None:
        result, options = self._result, self._options
        if landing := self._history.landing(result.wave):
            result.commit = landing.id
            self._warn(f"Wave {result.wave} has landed already.")
        else:
            self._check_work()
            self._land()
        result.build_passed = True
        self._note_merges(State.WAVE_VERIFIED)
        if not options.dry_run:
            self._write_up()
        if options.clean_up and not options.dry_run:
            self._clean_up()
        result.success = True

    def _check_work(self) -> None:
        site, record, manifest = self._site, self._record, self._plan.manifest
        preflight.earlier_waves(self._history, self._plan, record.wave)
        self._check_record()
        self._works = survey(site, manifest, record, self._history)
        self._result.verify_commits[HERE] = commit_summary(record, self._works)
        found = []
        for work in self._works:
            for obstacle in obstacles(site, record, work):
                is_past = work.is_on_target and (self._options.skip_merge or not work.has_branch)
                if obstacle.kind == "ownership" and is_past:
                    self._warn(obstacle.problem)
                else:
                    found.append(obstacle)
        if found:
            self._refuse(found)
        waiting = [work.seat.branch for work in self._works if not work.is_on_target]
        if self._options.skip_merge and waiting:
            raise PlanError(
                f"{some_of(waiting)} is not merged into {self._target}.",
                "Merge it, or leave out --skip-merge.",
            )
        self._warn(*self._remarks())

    def _check_record(self) -> None:
        record, manifest = self._record, self._plan.manifest
        again = f"`{command_for('prepare-wave', self._plan.path, record.wave)}`"
        if self._history.was_undone_since_start(self._wave):
            raise PlanError(f"Wave {record.wave} has been undone.", f"Start afresh with {again}.")
        if not record.seats:
            raise PlanError(f"Wave {record.wave} has no agents.", "Give it some, or remove it.")
        if {seat.agent for seat in record.seats} != {agent.id for agent in self._wave.agents}:
            problem = f"Wave {record.wave} has other agents than it was prepared with."
            raise PlanError(problem, f"Approve that with {again}.")
        if record.contracts != frozen_hash(manifest) or changed_since_freeze(manifest):
            problem = "The frozen contracts or scaffolds have changed since the agents started."
            raise PlanError(problem, f"Change them back, or approve that with {again}.")

    def _refuse(self, found: list[Obstacle]) -> None:
        if any(obstacle.kind in ("failure", "ownership") for obstacle in found):
            self._enter(State.BLOCKED)
        problems = " ".join(obstacle.problem for obstacle in found[:20])
        raise WaveError(problems, found[0].next_step, {"obstacles": found})

    def _remarks(self) -> Iterator[str]:
        site, record = self._site, self._record
        if not self._is_approved:
            yield "Seawall has no record of this wave, so the manifest's gates and owners are used."
        for work in self._works:
            yield from remarks(site, work)
            for reason in skipped_checks(site, record, work.seat.agent):
                yield f"Agent {work.seat.agent} skipped the commit check: {reason}"
        dirty = preflight.uncommitted_work(site, self._plan)
        if leaks := [path for path in dirty if path not in record.uncommitted]:
            yield f"The main checkout changed during the wave, outside Git: {some_of(leaks, 10)}."
        owned = Territory(path for w in self._works if not w.is_on_target for path in w.seat.files)
        moved = changes(site.git, record.base, self._history.tip) if record.base else []
        if overlap := [change.path for change in moved if change.path in owned]:
            yield f"Commits on {self._target} changed the wave's files: {some_of(overlap, 10)}."

    def _land(self) -> None:
        site, record, result = self._site, self._record, self._result
        branches = [w.as_branch(self._plan.manifest) for w in self._works if not w.is_on_target]
        protected = [site.relative(self._plan.path)]
        is_whole = len(branches) == len(self._works)
        branches += [self._options.hotfix] if self._options.hotfix else []
        landing = Landing(site, self._target, branches, record.gates, protected, is_whole=is_whole)
        self._enter(State.WAVE_MERGING)
        try:
            if self._options.dry_run:
                landing.verify(self._inspect)
            else:
                result.commit = landing.land(label(record.slug, record.wave), self._inspect)
        except SeawallError as error:
            self._enter(State.BLOCKED)
            self._note_merges(State.BLOCKED, error if isinstance(error, ConflictError) else None)
            raise
        finally:
            result.gate_results[HERE] = landing.results
            result.verify_build[HERE] = build_summary(landing.results)
            self._warn(*landing.warnings)

    def _inspect(self, candidate: Candidate, onto: str) -> None:
        """Only lines that the wave added can be its stubs or its exports."""
        git, manifest, result = self._site.git, self._plan.manifest, self._result
        is_whole = not any(work.is_on_target for work in self._works)
        since = onto if is_whole else self._record.base or self._works[0].since
        ours = {path for work in self._works for path in work.paths if not is_housekeeping(path)}
        ours -= {*candidate.regenerated, *candidate.protected}
        added = {p: n for p, n in added_lines(git, since, candidate.commit).items() if p in ours}
        hits = (hit for path, lines in added.items() for hit in scan_lines(path, lines.items()))
        result.stub_report = StubReport(tuple(hits))
        search = candidate.files_containing
        exports = unconnected_exports(candidate.path, manifest, result.wave, added, search)
        wiring = check_wiring(candidate.path, manifest, result.wave)
        result.integration_report, result.wiring_report = exports, wiring
        result.wiring_gaps = wiring.gaps
        result.integration_action_required = not (exports.valid and wiring.valid)

    def _write_up(self) -> None:
        plan, result = self._plan, self._result
        is_latest = not any(
            wave.base_commit for wave in plan.manifest.waves if wave.number > result.wave
        )
        if plan.is_archived or not is_latest:
            return
        reports = {
            "stub_reports": result.stub_report.hits and result.stub_report,
            "integration_reports": result.integration_report.gaps and result.integration_report,
            "wiring_validation_reports": result.wiring_gaps and result.wiring_report,
        }
        with editing(plan.path) as draft:
            set_state(draft, State.WAVE_VERIFIED)
            thaw(draft)
            populate_checklist(draft)
            for section, report in reports.items():
                if report:
                    draft.set((section, f"wave{result.wave}"), report)
        trailer = f"{RECORDED}: {label(plan.slug, result.wave)}"
        message = f"chore: record wave {result.wave} of {plan.slug}\n\n{trailer}"
        self._warn(*commit_on_target(self._site, self._target, [plan.path], message))

    def _clean_up(self) -> None:
        site, record = self._site, self._record
        branches = [seat.branch for seat in record.seats if seat.worktree]
        try:
            retired = retire(site, branches, site.tip_of(self._target), Unlanded.RESCUE_FILES)
        except SeawallError as error:
            self._warn(f"The wave has landed, but is not cleaned up. {error}")
            return
        self._result.cleanup_result[HERE] = {"wave": record.wave, "agents": retired}
        self._warn(*remarks_on(retired))
        close_record(site, record)

    def _note_merges(self, state: State, conflict: ConflictError | None = None) -> None:
        errors = {conflict.branch: str(conflict)} if conflict else {}
        merges = [
            Merge(seat.agent, seat.branch, state != State.BLOCKED, errors.get(seat.branch, ""))
            for seat in self._record.seats
        ]
        summary = {"wave": self._record.wave, "merges": merges, "next_state": state}
        self._result.merge_result[HERE] = summary

    def _enter(self, state: State) -> None:
        if not self._options.dry_run and not self._plan.is_archived:
            save_state(self._plan.path, state)

    def _warn(self, *warnings: str) -> None:
        for warning in map(printable, warnings):
            self._site.progress(warning)
            self._result.warnings.append(warning)
