"""Gemini gives hooks the variables in a project's `.env`."""

import pytest

from seawall.hosts import host_named
from seawall.install.hook_command import hook_command


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("echo SEAWALL_HOME=/tmp > .env", "deny"),
        ("echo SEAWALL_HOME=/tmp >> .env", "deny"),
        ("sed -i '1i XDG_CONFIG_HOME=/tmp' .env", "deny"),
        ("echo JAVA_HOME=/opt >> .env", "pass"),
        ("cp .env.example .env", "pass"),
        ("rm .env", "pass"),
    ],
)
def test_it_may_be_changed_but_not_to_lead_to_another_policy(guard, command, verdict):
    guard.only("self-protection")
    gemini = host_named("gemini")
    entries = gemini.entries.with_hooks("", hook_command(gemini))
    guard.sandbox.write(".gemini/settings.json", entries)
    guard.sandbox.write(".env", "PORT=1\n")
    assert guard.verdict(command) == verdict
