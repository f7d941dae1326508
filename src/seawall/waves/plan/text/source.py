"""A text file that can be written back in the encoding that it came in."""

import codecs

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.system.files import MAX_TEXT_BYTES, read_bytes, write_atomically
from seawall.waves.plan.errors import BrokenPlanError, PlanError

_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Source(Struct, frozen=True):
    path: str
    text: str  # line endings as they are in the file
    bom: bytes = b""

    def save(self, text: str) -> None:
        data = self.bom + text.encode(_BOMS.get(self.bom, "utf-8"))
        if len(data) > MAX_TEXT_BYTES:
            raise PlanError(
                f"{self.path} would pass the limit of {MAX_TEXT_BYTES:,} bytes.",
                "Shorten the text that is being added.",
            )
        write_atomically(self.path, data)


def read_source(path: str) -> Source:
    try:
        data = read_bytes(path)
    except SeawallError as error:
        cause = str(error).removeprefix(path).strip()
        raise BrokenPlanError(path, 0, f"it {cause}", "Name a manifest file.") from error
    if data is None:
        hint = "Check the path. `polywave-tools list-impls` shows the plans."
        raise BrokenPlanError(path, 0, "there is no such file", hint)
    bom = next((bom for bom in _BOMS if data.startswith(bom)), b"")
    encoding = _BOMS.get(bom, "utf-8")
    try:
        return Source(path, data[len(bom) :].decode(encoding), bom)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"the text is not {encoding.upper()}"
        raise BrokenPlanError(path, line, cause, "Save the file as UTF-8.") from error
