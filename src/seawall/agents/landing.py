"""Landing a wave, with a hotfix if it breaks only callers that none of its agents could touch."""

import re
from collections.abc import Sequence

import msgspec

from seawall.agents.seats import ErrandJob
from seawall.agents.session import Session
from seawall.core.text import some_of
from seawall.git.history import tracked_files
from seawall.waves.errands import open_errand, output_of_failures
from seawall.waves.errors import WaveError
from seawall.waves.finalizing import HERE, Finalized, Options, finalize_wave
from seawall.waves.gates import GateResult
from seawall.waves.landing.merging import Branch, merge_aside
from seawall.waves.landing.transaction import GatesFailedError
from seawall.waves.plan.brief import fenced
from seawall.waves.plan.ownership import Territory
from seawall.waves.progress import History
from seawall.waves.record import WaveRecord
from seawall.waves.work import survey

# A test that runs and disagrees is no broken caller: an agent could only weaken it.
_BROKEN_CALL = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|AttributeError|TypeError|ReferenceError"
    r"|undefined:|\[build failed\]|could not compile|error TS\d+|cannot find symbol"
)
_STATIC_GATES = ("build", "typecheck", "lint")
# A path with a line or a test after it: where a tool says that the fault is.
_PLACE = re.compile(r"""(?<![\w./@+-])([\w./@+-]+)(?::\d|::\w|", line \d|\(\d+,\d)""")


class _MergedCodeError(GatesFailedError):
    def __init__(self, message: str, results: Sequence[GateResult]) -> None:
        super().__init__(
            message, "To send an agent back to it, add --retry AGENT --note 'what to correct'."
        )
        self.results = [result for result in results if result.blocks]
        self.output = output_of_failures(results)
        self.add_note(self.output)


def land(session: Session, record: WaveRecord) -> Finalized:
    try:
        return _finalize(session, record)
    except _MergedCodeError as error:
        is_static = all(result.type in _STATIC_GATES for result in error.results)
        if not (is_static or _BROKEN_CALL.search(error.output)):
            raise
        merged = _merged(session, record)
        blamed = _blamed(error.output, tracked_files(session.site.git, merged))
        owned = Territory(file for seat in record.seats for file in seat.files)
        if not blamed or any(path in owned for path in blamed):
            raise
        return _land_with_hotfix(session, record, merged, blamed, error.output)


def _finalize(session: Session, record: WaveRecord, hotfix: Branch | None = None) -> Finalized:
    try:
        return finalize_wave(session.site, session.path, record.wave, Options(hotfix=hotfix))
    except WaveError as error:
        if not isinstance(error.__cause__, GatesFailedError):
            raise
        results = msgspec.convert(error.details["gate_results"][HERE], list[GateResult])
        raise _MergedCodeError(str(error), results) from error


def _land_with_hotfix(
    session: Session, record: WaveRecord, merged: str, files: list[str], output: str
) -> Finalized:
    errand = open_errand(session.site, session.plan, "hotfix", files, record.gates, merged)
    brief = (
        f"# Hotfix for wave {record.wave}\n\n**IMPL Doc:** {session.path}\n\nYour worktree holds "
        "the merged wave, which breaks callers that no agent of it owned. Bring them into line "
        f"with the new code. Weaken no test.\n\n{fenced(output)}\n"
    )
    job = ErrandJob(session, errand, brief)
    finalized = job.run(lambda: _finalize(session, record, errand.as_branch()))
    session.remarks.append(f"A hotfix agent changed {some_of(errand.work().paths, 10)}.")
    errand.close()
    return finalized


def _merged(session: Session, record: WaveRecord) -> str:
    site, manifest = session.site, session.plan.manifest
    history = History(site, manifest, record.target)
    works = survey(site, manifest, record, history)
    branches = [work.as_branch(manifest) for work in works if not work.is_on_target]
    return merge_aside(site, record.target, history.tip, branches)


def _blamed(output: str, tracked: Sequence[str]) -> list[str]:
    """Tools print paths from the root or in full, so the longest tracked ending is taken."""
    known = set(tracked)
    blamed = set()
    for parts in (place.split("/") for place in _PLACE.findall(output)):
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        blamed.add(next((ending for ending in endings if ending in known), ""))
    return sorted(blamed - {""})
