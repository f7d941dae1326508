"""Scripts that only make, test and enter directories, really run in a scratch folder."""

import os
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from seawall.shell.reader import read_script

STEPS = st.sampled_from(
    [
        *("cd here", "cd new", "cd missing", "cd -", "mkdir -p new", "mkdir here", "true", "false"),
        *("[ -d new ]", "[ ! -d missing ]", "! cd new", "(cd here)", "grep -q x /dev/null", "exit"),
    ]
)
FORMS = [
    "{} && {}",
    "{} || {}",
    "{{ {}; {}; }}",
    "if {}; then {}; fi",
    "if {}; then :; else {}; fi",
]
STATEMENTS = st.recursive(
    STEPS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=3
)


@settings(max_examples=300)
@given(st.sampled_from(["", "set -e; "]), st.lists(STATEMENTS, min_size=1, max_size=2))
def test_the_directory_that_bash_ends_in_is_among_those_read(tmp_path_factory, start, statements):
    root = os.path.realpath(tmp_path_factory.mktemp("walk"))
    os.mkdir(f"{root}/here")
    script = f"cd .; {start}{'; '.join(statements)}; pwd >&2"
    read = {c.cwd for c in read_script(script, root, {}).commands if c.program == "pwd"}
    env = {"PATH": os.defpath, "HOME": root}
    done = subprocess.run(["bash", "-c", script], cwd=root, env=env, capture_output=True, text=True)
    assert {line for line in done.stderr.splitlines() if line.startswith("/")} <= read
