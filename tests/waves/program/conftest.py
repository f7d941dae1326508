import pytest

from tools.programs import Company


@pytest.fixture
def company(sandbox):
    return Company(sandbox)
