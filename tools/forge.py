"""A bare repository whose main is protected, and a stand-in for `gh` that keeps pull requests."""

import json
import os

_PROTECTION = (
    '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "main is protected" >&2; exit 1; }\n'
)
_GH = """\
#!{python} -IS
import json, os, sys
home = os.path.dirname(__file__)
noun, verb, *words = sys.argv[1:]
flags = dict(word[2:].split("=", 1) for word in words if word.startswith("--"))
if os.path.exists(f"{{home}}/fail-{{verb}}"):
    sys.exit("HTTP 401: Bad credentials")
with open(f"{{home}}/requests.json") as file:
    requests = json.load(file)
if verb == "list":
    print(*(url for url, each in requests.items() if each["head"] == flags["head"]))
elif verb == "create":
    url = f"https://forge.example/pull/{{len(requests) + 1}}"
    requests[url] = flags | {{"body": sys.stdin.read()}}
    print(url)
else:
    requests[words[0]]["body"] = sys.stdin.read()
with open(f"{{home}}/requests.json", "w") as file:
    json.dump(requests, file)
"""


class FakeForge:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.remote = sandbox.root / "remote.git"
        self.programs = sandbox.root / "forge"
        sandbox.git("init", "--quiet", "--bare", self.remote)
        sandbox.git("remote", "add", "origin", self.remote)
        sandbox.git("push", "--quiet", "origin", "main")
        sandbox.write(self.remote / "hooks" / "update", _PROTECTION).chmod(0o755)
        sandbox.write(self.programs / "gh", _GH.format(python=sandbox.python)).chmod(0o755)
        sandbox.write(self.programs / "requests.json", "{}")
        sandbox.env["PATH"] = f"{self.programs}{os.pathsep}{sandbox.env['PATH']}"

    def git(self, *arguments):
        return self.sandbox.git(*arguments, cwd=self.remote).strip()

    def requests(self):
        return json.loads((self.programs / "requests.json").read_text())

    def failing(self, verb):
        """A file; until it is removed, `gh pr VERB` fails."""
        return self.sandbox.write(self.programs / f"fail-{verb}", "")
