"""The one redactor. All text that came from an agent passes it before it is stored."""

import re
from functools import lru_cache
from typing import Any

from seawall.core.text import shorten, well_formed

MASK = "[redacted]"
MAX_ITEMS = 30

_LOOKAHEAD = 600  # read past the cut, so that a secret which straddles it is still recognised
_MAX_DEPTH = 4
_NAMES = (
    r"secret|token|passw(?:or)?d|passphrase|pwd|api[_-]?key|(?:access|private)[_-]?key|credential"
)
_VALUE = r"""(?P<secret>"[^"\n]*"?|'[^'\n]*'?|[^\s"'&;,|)]+)"""

# Each pattern is compiled and run only if the text holds one of its cues.
_PATTERNS = (
    (
        ("private key",),
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?P<secret>.*?)(?=-----END|\Z)",
    ),
    (
        ("sk-", "k_live", "k_test", "whsec_", "glpat-", "pypi-", "npm_", "hf_", "xox", "xapp-"),
        r"(?<![\w-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|whsec_|glpat-|pypi-|xox[a-z]-|xapp-)"
        r"[\w-]{10,}|(?:npm|hf)_[A-Za-z0-9]{20,})",
    ),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "akia", "asia", "aiza", "eyj"),
        r"(?P<secret>gh[pousr]_\w{16,}|github_pat_\w{16,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}"
        r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    ),
    (("://",), r"://[^\s/:@]*:(?P<secret>[^\s/]+)(?=@)"),
    (
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/\w+|/api/webhooks)/(?P<secret>[\w/-]+)",
    ),
    (
        ("authorization", "bearer "),
        r"(?i)(?:authorization[\"']?\s*[:=]\s*[\"']?(?:\w+ )?|bearer )"
        r"(?P<secret>[^\s\"']{6,})",
    ),
    (
        ("secret", "token", "pass", "pwd", "key", "credential", "-auth"),
        rf"(?i)(?:(?:{_NAMES}|[_?&]key|_pass|-auth)\w{{0,30}}[\"']?\s{{0,9}}[=:]\s{{0,9}}"
        rf"|(?:--[\w-]{{0,30}}| \w{{1,30}}_)(?:{_NAMES}) (?![-<>]))" + _VALUE,
    ),
    ((" -u", " --user"), r" (?:-u ?|--user[ =])[\"']?[^\s:]+:(?P<secret>[^\s\"']+)"),
    (("cookie:",), r"(?i)cookie: ?(?P<secret>[^\n\"']+)"),
    (
        ("mysql", "mariadb", "sshpass", " login", "redis-cli", "gh secret"),
        r"(?:(?:mysql|mariadb)[^\n]{0,200}? -p|(?:sshpass| login)[^\n|;&]{0,200}? -p ?"
        r"|redis-cli[^\n]{0,200}? -a |gh secret[^\n]{0,200}? (?:-b|--body)[ =])" + _VALUE,
    ),
)
_BY_CUE = [(cue, pattern) for cues, pattern in _PATTERNS for cue in cues]


def redact(text: str, limit: int) -> str:
    """At most `limit` characters of the text, with its secrets masked."""
    is_cut = len(text) > limit + _LOOKAHEAD
    text = well_formed(text[: limit + _LOOKAHEAD])
    for pattern in _patterns_for(text):
        text = re.sub(pattern, _masked, text)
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
            redact(key, 100): MASK if _names_secret(key) else redact_data(item, *inner)
            for key, item in list(value.items())[:width]
        }
    return [redact_data(item, *inner) for item in value[:width]]


@lru_cache(maxsize=4)  # one event's command is redacted for several readers
def _patterns_for(text: str) -> tuple[str, ...]:
    lowered = text.lower()
    return tuple(dict.fromkeys([pattern for cue, pattern in _BY_CUE if cue in lowered]))


def _names_secret(key: str) -> bool:
    endings = ("secret", "token", "password", "passwd", "authorization", "cookie", "credentials")
    return key.lower().replace("-", "_").endswith((*endings, "apikey", "_key"))


def _masked(found: re.Match[str]) -> str:
    if re.fullmatch(r"""["']?\$(?:\{?[A-Z_]+\}?|\(.*)["']?""", found["secret"]):
        return found[0]  # a reference to a secret is no secret
    start, end = found.span("secret")
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]
