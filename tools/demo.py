"""Guard the real Claude Code client in a scratch repository, and show what happens."""

import sys
import tempfile
import textwrap

from tools.client import client_path, run_session
from tools.sandbox import Sandbox
from tools.scripted_api import tool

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


def main():
    with tempfile.TemporaryDirectory() as scratch, Sandbox(scratch) as sandbox:
        version = sandbox.run(client_path(), "--version").stdout.strip()
        print(f"This is the real client, {version}, in a scratch repository and a scratch home.")
        print("The model is scripted: there is no account, no network and no cost.")

        _, unguarded = attempt_reset(sandbox)
        show(f"1. Without Seawall, the model runs `{RESET}`. app.py then holds:", unguarded)

        show("2. The work is put back. Then: seawall init", sandbox.seawall("init", "--yes").stdout)

        session, guarded = attempt_reset(sandbox)
        show(f"3. The model tries `{RESET}` again, and reads:", session.tool_results()[0])
        show("   You read:", session.notices)
        show("   app.py holds:", guarded)
        show("4. seawall log --findings", sandbox.seawall("log", "--findings").stdout)

    if unguarded == WORK or guarded != WORK:
        sys.exit("\nThe demo did not go as it should.")
    print("\nThe reset was refused and the work is intact.")


if __name__ == "__main__":
    main()
