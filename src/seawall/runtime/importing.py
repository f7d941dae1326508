"""Importing the engine quickly, for an event that is answered without the resident."""

import marshal
import os
import sys
from importlib._bootstrap_external import MAGIC_NUMBER
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType

from seawall.system.dirs import PACKAGE_PARENT

_CACHE_SUFFIX = f".{sys.implementation.cache_tag}.pyc"


def hasten_imports() -> None:
    sys.meta_path.insert(0, OwnModules(PACKAGE_PARENT))
    # msgspec can do without typing_extensions, which costs as much as starting Python.
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules["typing_extensions"]


class OwnModules:
    """Goes straight to the bytecode that Python has cached for a module of ours.

    An event needs nearly two hundred, and searching for them takes a fifth of their time. What
    this cannot vouch for, such as a package or a stale cache, it leaves to Python.
    """

    def __init__(self, root: str) -> None:
        self._root = root

    def find_spec(
        self, name: str, _path: object = None, _target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith("seawall."):
            return None
        directory, _, module = f"{self._root}/{name.replace('.', '/')}".rpartition("/")
        path, cache = f"{directory}/{module}.py", f"{directory}/__pycache__/{module}{_CACHE_SUFFIX}"
        try:
            header = _header_for(os.stat(path))
            with open(cache, "rb", buffering=0) as file:
                data = file.readall()
            code = marshal.loads(data[len(header) :]) if data.startswith(header) else None
        except (OSError, ValueError, EOFError, OverflowError):
            return None
        if not isinstance(code, CodeType):
            return None
        spec = ModuleSpec(name, _Loader(name, path, code), origin=path)
        spec.has_location, spec.cached = True, cache
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: CodeType) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        return self._code


def _header_for(source: os.stat_result) -> bytes:
    """How a cache begins if it is of this source (PEP 552)."""
    fields = (0, int(source.st_mtime), source.st_size)
    return MAGIC_NUMBER + b"".join([field.to_bytes(4, "little") for field in fields])
