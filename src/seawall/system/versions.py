"""Reading what Seawall stored, which a newer Seawall may have written."""

from typing import TypeVar

import msgspec
from msgspec import Struct

from seawall.core.errors import SeawallError

_Stored = TypeVar("_Stored")


class NewerFormatError(SeawallError):
    """What raised this has changed nothing."""


class _Versioned(Struct):
    version: int


def refuse_newer(found: int, known: int, source: str) -> None:
    if found > known:
        raise NewerFormatError(f"{source} was written by a newer Seawall; upgrade this one.")


def decode_versioned(
    data: bytes | None, kind: type[_Stored], version: int, source: str
) -> _Stored | None:
    """None if it is missing or damaged. A newer one is refused, whatever shape it has."""
    try:
        refuse_newer(msgspec.json.decode(data or b"", type=_Versioned).version, version, source)
        return msgspec.json.decode(data or b"", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
