import pytest

from tools.waves import Crew


@pytest.fixture
def crew(sandbox):
    return Crew(sandbox)
