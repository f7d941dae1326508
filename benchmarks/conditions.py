"""What the benchmarks run under. `HEAVY=1` means every rule, and ten times the usual size."""

import os

from seawall.runtime.registry import built_in_specs

IS_HEAVY = bool(os.environ.get("HEAVY"))
SIZE = 10 if IS_HEAVY else 1

# For benchmarks that make many files: in memory, since a disk's pace varies too much.
SCRATCH = os.environ.get("TMPDIR") or ("/dev/shm" if os.path.isdir("/dev/shm") else None)

# Given to the rules that would otherwise return at once.
_OPTIONS = {
    "command-env": 'values.CI = "1"',
    "costly-command": 'command = "verify_models"',
    "lint-on-edit": 'linters.py = "true"',
    "notify": 'command = "true"',
    "pii": 'entities = ["US_SSN", "EMAIL", "PHONE_US", "CREDIT_CARD", "IP_ADDRESS", "MRN", "DOB"]',
}


def every_rule(test="npm test", lint="true", options=None):
    tables = (
        f'[rules.{rule}]\nmode = "enforce"\n{(_OPTIONS | (options or {})).get(rule, "")}\n'
        for rule in built_in_specs()
    )
    return f'[commands]\ntest = "{test}"\nlint = "{lint}"\n' + "".join(tables)


def configure(sandbox, settings=""):
    sandbox.write(sandbox.dirs.user_config, f"{settings}\n{every_rule() if IS_HEAVY else ''}")
