import pytest

from tests.fence.support import Session


@pytest.fixture
def session(sandbox):
    return Session(sandbox)


@pytest.fixture
def letter(sandbox):
    """A file of the person's, outside the project."""
    return sandbox.write(sandbox.home / "Documents" / "letter.txt", "Dear reader\n")
