"""The one redactor. All text that came from an agent passes it before it is stored."""

import re
from functools import lru_cache
from typing import Any

from seawall.core.text import shorten, well_formed
from seawall.detect.names import Secrecy, looks_random, secrecy_of
from seawall.detect.places import placed_secrets
from seawall.detect.shapes import shaped_secrets
from seawall.detect.spans import merged, replaced

MASK = "[redacted]"
MAX_ITEMS = 30

_LOOKAHEAD = 600  # read past the cut, so that a secret which straddles it is still recognised
_MAX_DEPTH = 4


def redact(text: str, limit: int) -> str:
    """At most `limit` characters of the text, with its secrets masked."""
    is_cut = len(text) > limit + _LOOKAHEAD
    text = _masked(well_formed(text[: limit + _LOOKAHEAD]))
    if is_cut and len(text) <= limit:  # masking has brought the cut into view
        text = re.sub(r"[\w+/=.-]*$", "…", text, count=1)
    return shorten(text, limit)


def redact_data(value: Any, limit: int, depth: int = _MAX_DEPTH, width: int = MAX_ITEMS) -> Any:
    """JSON data made safe to keep: each text is redacted, and size and depth are bounded."""
    if isinstance(value, str):
        return redact(value, limit)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth == 0:
        return "…"
    inner = (limit, depth - 1, width)
    if isinstance(value, dict):
        return {
            redact(key, 100): MASK if _is_secret(key, item) else redact_data(item, *inner)
            for key, item in list(value.items())[:width]
        }
    return [redact_data(item, *inner) for item in value[:width]]


@lru_cache(maxsize=4)  # one event's command is redacted for several readers
def _masked(text: str) -> str:
    return replaced(text, merged([*shaped_secrets(text), *placed_secrets(text)]), lambda _: MASK)


def _is_secret(key: str, value: Any) -> bool:
    secrecy = secrecy_of(key[-100:])
    if secrecy is Secrecy.CERTAIN or key.lower().endswith("cookie"):
        return bool(value) and value is not True
    return secrecy is Secrecy.POSSIBLE and isinstance(value, str) and looks_random(value[:500])
