"""Reading what Seawall stored, which a newer Seawall may have written."""

from typing import TypeVar

import msgspec
from msgspec import Struct

from seawall.core.errors import SeawallError

_Stored = TypeVar("_Stored")


class _Versioned(Struct):
    version: int


def decode_versioned(
    data: bytes | None, kind: type[_Stored], version: int, source: str
) -> _Stored | None:
    """None if it is missing or damaged. A newer one is refused, whatever shape it has."""
    try:
        if msgspec.json.decode(data or b"", type=_Versioned).version > version:
            raise SeawallError(f"{source} was written by a newer Seawall; upgrade this one.")
        return msgspec.json.decode(data or b"", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
