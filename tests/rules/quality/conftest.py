import pytest

from tests.editing import Editor


@pytest.fixture
def editor(guard):
    return Editor(guard)


@pytest.fixture(scope="module")
def shared_editor(shared_guard):
    return Editor(shared_guard)
