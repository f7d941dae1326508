import pytest

from tests.rules.conversation import Conversation


@pytest.fixture
def only(shared_guard):
    """A new session in which one rule is on."""

    def begin(rule, mode="enforce", options="", env=None):
        return Conversation(shared_guard.only(rule, mode, options), env)

    return begin
