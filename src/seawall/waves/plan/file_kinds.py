"""What a file's path says about it."""

import posixpath
import re

from seawall.core.text import set_of
from seawall.waves.plan.model import Manifest
from seawall.waves.plan.ownership import normalise

_CODE = set_of(
    ".py .go .rs .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"
    " .java .kt .scala .swift .rb .php .cs .c .h .cc .cpp .hpp"
)
_TEST = re.compile(
    r"(^|/)(tests?|__tests__|testdata|e2e)/|(^|/)(test_[^/]*|conftest)\.py$"
    r"|(_test|\.test|\.spec|\.stories)\.\w+$"
)
_ENTRY_POINTS = {
    "handler": re.compile(
        r"(^|/)(handlers|routes|controllers)/|(handler|controller)s?\.\w+$", re.I
    ),
    "component": re.compile(r"(^|/)components/.*\.(jsx|tsx|vue|svelte)$"),
    "command": re.compile(r"(^|/)(cmd|commands)/|_(cmd|command)\.\w+$"),
}


def is_code(path: str) -> bool:
    return posixpath.splitext(path)[1] in _CODE


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def new_entry_points(manifest: Manifest) -> dict[str, str]:
    """New files that do nothing until something registers them, each with its kind."""
    found: dict[str, str] = {}
    for row in manifest.file_ownership:
        path = normalise(row.file)
        if row.action == "new" and is_code(path) and not is_test(path):
            for kind, pattern in _ENTRY_POINTS.items():
                if pattern.search(path) and not path.endswith("/__init__.py"):
                    found.setdefault(path, kind)
    return found
