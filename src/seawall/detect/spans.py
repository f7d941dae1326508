"""The places in a text at which something was found."""

from collections.abc import Callable, Iterable

from msgspec import Struct


class Span(Struct, frozen=True):
    start: int
    end: int
    label: str = ""  # the kind of secret, or the variable that holds it


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order. Where two overlap, the first grows to cover both."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start < result[-1].end:
            last = result[-1]
            result[-1] = Span(last.start, max(last.end, span.end), last.label)
        else:
            result.append(span)
    return result


def replaced(text: str, spans: Iterable[Span], by: Callable[[Span], str]) -> str:
    """The spans must be in order, and apart."""
    pieces: list[str] = []
    done = 0
    for span in spans:
        pieces += (text[done : span.start], by(span))
        done = span.end
    return "".join([*pieces, text[done:]])
