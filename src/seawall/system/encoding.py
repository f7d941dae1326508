"""Text as people's editors save it: UTF-8, or what a byte-order mark says, with any line ends."""

import codecs

from seawall.core.errors import SeawallError

_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # first, for it begins with the mark of UTF-16
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}


class EncodingError(SeawallError):
    def __init__(self, source: str, line: int, encoding: str) -> None:
        super().__init__(f"{source}: line {line} is not {encoding}; save the file as UTF-8")
        self.line = line
        self.encoding = encoding


def decoded(data: bytes, source: str, errors: str = "strict") -> str:
    """Without the mark, and with the line ends as they are."""
    mark = _mark_of(data)
    encoding = _ENCODINGS[mark]
    if not mark and data[:2].count(0) == 1:  # UTF-16 without its mark would pass for UTF-8
        raise EncodingError(source, 1, "UTF-8")
    try:
        return data[len(mark) :].decode(encoding, errors)
    except UnicodeDecodeError as error:
        before = with_line_feeds(error.object[: error.start].decode(encoding, "replace"))
        raise EncodingError(source, before.count("\n") + 1, encoding.upper()) from error


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def newline_of(text: str) -> str:
    """How its first line ends."""
    first, line_feed, _ = text.partition("\n")
    if line_feed:
        return "\r\n" if first.endswith("\r") else "\n"
    return "\r" if "\r" in first else "\n"


def encoded_like(original: bytes, text: str, errors: str = "strict") -> bytes:
    """With the original's encoding and mark. The line ends are the text's own."""
    mark = _mark_of(original)
    return mark + text.encode(_ENCODINGS[mark], errors)


def saved_like(original: bytes, text: str) -> bytes:
    """Text with line feeds, in the original's encoding and with its line ends."""
    newline = newline_of(original.decode(_ENCODINGS[_mark_of(original)], "replace"))
    return encoded_like(original, text.replace("\n", newline), "backslashreplace")


def _mark_of(data: bytes) -> bytes:
    return next(filter(data.startswith, _ENCODINGS))
