"""Lines that look unfinished."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from seawall.core.stubs import failing_stubs
from seawall.core.text import shorten, well_formed
from seawall.waves.analysis.sources import text_of
from seawall.waves.plan.editor import editing
from seawall.waves.plan.model import StubHit, StubReport
from seawall.waves.plan.reports import reported_files
from seawall.waves.plan.repositories import roots_elsewhere

FAILING = "not implemented"

# Whole words only, or `mastodon` and `shack` would be stubs. Go's `context.TODO()` is not one.
_REMARKS = {
    "TODO": r"(?<!context\.)\btodo\b",
    "FIXME": r"\bfixme\b",
    "HACK": r"\bhack\b",
    "XXX": r"\bxxx\b",
    "// stub": r"//\s*stub\b",
    "// placeholder": r"//\s*placeholder\b",
    "# stub": r"#\s*stub\b",
    "# placeholder": r"#\s*placeholder\b",
}
_PATTERNS = _REMARKS | {
    'panic("not implemented")': r"\bpanic!?\(\"(?:not (?:yet )?|un)implemented",
    "unimplemented!()": r"\bunimplemented!\(",
    "raise NotImplementedError": r"\braise NotImplementedError\b",
    'throw new Error("not implemented")': r"\bthrow new Error\(.not (?:yet )?implemented",
}
_NAMES = list(_PATTERNS)
_ANY = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()), re.IGNORECASE)


def scan_lines(file: str, lines: Iterable[tuple[int, str]]) -> list[StubHit]:
    """Every mention, as Polywave lists them."""
    return [
        _hit(file, number, _NAMES[(found.lastindex or 1) - 1], text)
        for number, text in lines
        if (found := _ANY.search(text))
    ]


def left_undone(file: str, lines: Mapping[int, str], source: Callable[[], str]) -> list[StubHit]:
    """What an agent must answer for: remarks, and with the pattern `FAILING`, true stubs."""
    failing = failing_stubs(lines, file, source)
    others = scan_lines(file, (line for line in lines.items() if line[0] not in failing))
    stubs = [_hit(file, number, FAILING, lines[number]) for number in sorted(failing)]
    return stubs + [hit for hit in others if hit.pattern in _REMARKS]


def scan_files(root: str, files: Iterable[str]) -> StubReport:
    hits: list[StubHit] = []
    for file in dict.fromkeys(files):
        hits += scan_lines(file, enumerate(text_of(os.path.join(root, file)).split("\n"), 1))
    return StubReport(tuple(hits))


def record_stubs(path: str, wave: int, root: str, files: Sequence[str]) -> StubReport:
    """Scan these files or, if there are none, those that the wave's agents reported."""
    with editing(path) as draft:
        elsewhere = roots_elsewhere(draft.plan, root)
        reported = reported_files(draft.manifest, wave)
        scans = (
            [(root, files)] if files else [(elsewhere.get(r, root), f) for r, f in reported.items()]
        )
        report = StubReport(tuple(hit for scan in scans for hit in scan_files(*scan).hits))
        draft.set(("stub_reports", f"wave{wave}"), report)
    return report


def _hit(file: str, number: int, pattern: str, text: str) -> StubHit:
    return StubHit(well_formed(file), number, pattern, well_formed(shorten(text.strip(), 200)))
