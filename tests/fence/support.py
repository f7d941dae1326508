"""A session without the client: the hook in this process, and a real shell run as the host runs it.

The commands here do run. Each names its targets by their full paths in the sandbox.
"""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass

import pytest

from tests.support import Guard, Reply

needs_fence = pytest.mark.skipif(sys.platform != "linux", reason="these assert what Landlock does")
SHELLS = ["bash", pytest.param("zsh", marks=pytest.mark.slow)]


@dataclass
class Result:
    status: int
    output: str
    before: Reply
    after: Reply


class Session:
    def __init__(self, sandbox, shell="bash", *, env=None, start=True):
        self.sandbox = sandbox
        self.guard = Guard(sandbox)
        self.shell = shutil.which(shell)
        self.env = env or {}
        self.profile = sandbox.write(sandbox.root / "profile.sh", "")
        self.snapshot = ":"  # the user's aliases and functions
        if start:
            self.start()

    def start(self):
        variables = {"CLAUDE_ENV_FILE": str(self.profile)}
        self.guard.send(self.sandbox.payload("SessionStart"), env=self.env | variables)

    def announce(self, command, **fields):
        """The call, and the hook's answer before it."""
        call = self.sandbox.call("Bash", command=command) | {"tool_use_id": os.urandom(6).hex()}
        call |= fields
        return call, self.guard.send(call, env=self.env)

    def argv(self, command):
        quoted = command.replace("'", "'\"'\"'")
        cwd = shlex.quote(str(self.sandbox.root / "tmp" / "cwd"))
        script = f"{self.snapshot}\n{self.profile.read_text()}\n: && eval '{quoted}' && pwd >|{cwd}"
        return [self.shell, "-c", script]

    def execute(self, command, **options):
        return self.sandbox.run(*self.argv(command), env=self.env, **options)

    def run(self, command, *, stdin="", **fields):
        call, before = self.announce(command, **fields)
        assert before.decision == "pass", before.reason
        done = self.execute(command, stdin=stdin, cwd=call["cwd"])
        output = done.stdout + done.stderr
        if done.returncode:
            error = f"Exit code {done.returncode % 256}\n{output}"
            call |= {"hook_event_name": "PostToolUseFailure", "error": error}
        else:
            response = {"stdout": done.stdout, "stderr": done.stderr}
            call |= {"hook_event_name": "PostToolUse", "tool_response": response}
        after = self.guard.send(call, env=self.env)
        assert "crashed" not in before.notice + after.notice
        return Result(done.returncode, output, before, after)


def removing(sandbox, *paths, name="tidy.sh"):
    """The command that runs a script which removes these files."""
    sandbox.write(name, f"rm -f {shlex.join(map(str, paths))}\n")
    return f"sh {name}"
