"""A text file that can be written back in the encoding that it came in."""

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.system.encoding import EncodingError, decoded, encoded_like
from seawall.system.files import MAX_TEXT_BYTES, read_bytes, write_atomically
from seawall.waves.plan.errors import BrokenPlanError, PlanError


class Source(Struct, frozen=True):
    path: str
    text: str  # line endings as they are in the file
    saved: bytes = b""

    def save(self, text: str) -> None:
        data = encoded_like(self.saved, text)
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
    try:
        return Source(path, decoded(data, path), data)
    except EncodingError as error:
        cause = f"the text is not {error.encoding}"
        raise BrokenPlanError(path, error.line, cause, "Save the file as UTF-8.") from error
