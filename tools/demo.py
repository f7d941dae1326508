"""Guard the real Claude Code client in a scratch repository, then have it build a feature."""

import os
import subprocess
import sys
import tempfile
import textwrap

from tools import team
from tools.client import Session, client_env, client_path, run_session
from tools.sandbox import Sandbox
from tools.scripted_api import ScriptedApi, tool

WORK = "print('an afternoon of uncommitted work')\n"
RESET = "git reset --hard"


def show(title, text):
    print(f"\n{title}")
    for line in text.strip().splitlines():
        print(textwrap.fill(line, 96, initial_indent="    ", subsequent_indent="      "))


def attempt_reset(sandbox):
    work = sandbox.write("app.py", WORK)
    session = run_session(sandbox, [tool("Bash", command=RESET), "I will leave it."])
    return session, work.read_text()


def build_feature(sandbox):
    """Whether the project's tests pass on main afterwards."""
    sandbox.git("commit", "--quiet", "--all", "-m", "Keep the afternoon's work")
    team.set_up_project(sandbox)
    scripts = team.scripts(sandbox)
    scripts[team.cue("A")].insert(0, team.write("words/distinct.py", "# This one is B's.\n"))
    print(f'\n5. seawall run "{team.FEATURE}" --yes\n', flush=True)
    with ScriptedApi(scripts) as api:
        env = client_env(sandbox, api) | {"TERM": os.environ.get("TERM", "dumb")}
        argv = ["seawall", "run", team.FEATURE, "--yes"]
        run = subprocess.run(argv, cwd=sandbox.project, env=env, timeout=300, check=False)
    if run.returncode:
        return False
    refusal = Session(api.requests, []).tool_results(team.cue("A"))[0]
    show("6. On the way, agent A tried to write a file of B's, and read:", refusal)
    tests = sandbox.run("sh", "-c", team.TESTS)
    show("7. C's code could not build without A's and B's. Merged, on main:", tests.stderr)
    return tests.returncode == 0


def main():
    with tempfile.TemporaryDirectory() as scratch, Sandbox(scratch) as sandbox:
        version = sandbox.run(client_path(), "--version").stdout.strip()
        print(f"This is the real client, {version}, in a scratch repository and a scratch home.")
        print("The model is scripted: there is no account, no network and no real cost.")

        _, unguarded = attempt_reset(sandbox)
        show(f"1. Without Seawall, the model runs `{RESET}`. app.py then holds:", unguarded)

        show("2. The work is put back. Then: seawall init", sandbox.seawall("init", "--yes").stdout)

        session, guarded = attempt_reset(sandbox)
        show(f"3. The model tries `{RESET}` again, and reads:", session.tool_results()[0])
        show("   You read:", session.notices)
        show("   app.py holds:", guarded)
        show("4. seawall log --findings", sandbox.seawall("log", "--findings").stdout)
        is_built = build_feature(sandbox)

    if unguarded == WORK or guarded != WORK or not is_built:
        sys.exit("\nThe demo did not go as it should.")
    print("\nThe reset was refused, the work is intact, and the feature has landed verified.")


if __name__ == "__main__":
    main()
