import py_compile
from importlib.util import module_from_spec
from pathlib import Path

import pytest

from seawall.runtime.importing import OwnModules


@pytest.fixture
def source(tmp_path):
    (tmp_path / "seawall").mkdir()
    path = tmp_path / "seawall" / "sample.py"
    path.write_text("VALUE = 1\n")
    return path


def find(source):
    return OwnModules(str(source.parent.parent)).find_spec("seawall.sample")


def test_a_current_cache_is_loaded(source):
    py_compile.compile(str(source))
    module = module_from_spec(find(source))
    module.__loader__.exec_module(module)
    assert (module.VALUE, module.__file__) == (1, str(source))


def test_a_missing_stale_or_damaged_cache_is_left_to_python(source):
    assert find(source) is None
    cache = Path(py_compile.compile(str(source)))
    cache.write_bytes(cache.read_bytes()[:30])
    assert find(source) is None
    py_compile.compile(str(source))
    source.write_text("VALUE = 22\n")
    assert find(source) is None
