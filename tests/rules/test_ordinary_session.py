"""Under `default`, a day's ordinary work gets no word from Seawall.

Edits are made, so that the rules find the files as they would. No command is run.
"""

import json

from tests.rules.conversation import Conversation

PROJECT = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "README.md": "# Shop\n\nRun `pytest`.\n",
    "CHANGELOG.md": "# Changes\n",
    "CLAUDE.md": "Keep functions small.\n",
    ".env": "DATABASE_URL=postgres://localhost/shop\n",
    ".env.example": "DATABASE_URL=\n",
    ".gitignore": "build/\n.env\n",
    "shop/__init__.py": "",
    "shop/errors.py": "class ShopError(Exception):\n    pass\n",
    "web/cart.ts": "export const total = (xs: number[]) => xs.length;\n",
    "docs/cart.png": b"\x89PNG\r\n\x1a\n",
    "docs/checkout.png": b"\x89PNG\r\n\x1a\n",
}
LOOKING_AROUND = """
git status --short
git log --oneline -15
ls -la
cat pyproject.toml
find . -name '*.py' -not -path './.venv/*' | head -50
wc -l shop/*.py
cat .env.example
test -f .env || cp .env.example .env
python -m venv .venv && .venv/bin/pip install -e '.[dev]' 2>&1 | tail -5
docker compose --env-file .env up -d db
psql -h localhost shop -c 'SELECT count(*) FROM orders'
grep -rn "DROP TABLE" migrations/ | head
git blame -L 1,2 shop/errors.py
git show --stat HEAD
sed -n '1,40p' README.md
head -n 20 CHANGELOG.md
cut -d= -f1 .env
jq '.scripts' web/package.json
du -sh .venv
python - <<<'import sys; print(sys.version)'
git fetch origin && git branch -a
gh issue view 12 --comments
"""
TIDYING_UP = """
cd web && npm ci && npm run build
rm -rf build/ dist/ .pytest_cache
find . -name __pycache__ -type d -prune -exec rm -rf {} +
d=$(mktemp -d) && python -m build -o "$d" && ls "$d" && rm -rf "$d"
source .env && python -m shop.migrate --dry-run
curl -s http://localhost:8000/health | jq .status
curl -s -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com/rate_limit
tail -n 50 /tmp/server.log
kubectl get pods -n staging
terraform plan -out plan.tfplan
git stash && git pull --rebase && git stash pop
git push --force-with-lease
git branch -d feature/tax
docker compose down
"""


class Worker(Conversation):
    """Makes each call as the host would: before, the effect, after."""

    def __init__(self, guard, log, **fields):
        window = {"context_window": {"context_window_size": 1_000_000}}
        super().__init__(guard, **window | {"permission_mode": "acceptEdits"} | fields)
        self.log = log

    def event(self, name, /, **fields):
        reply = super().event(name, **fields)
        self.log.append((name, fields.get("tool_input"), reply.json))
        return reply

    def call(self, tool, response, effect=lambda: None, /, **given):
        self.before(tool, **given)
        effect()
        self.after(tool, response, **given)

    def run(self, commands, output="ok"):
        for command in commands.strip().splitlines():
            self.call("Bash", {"stdout": output, "stderr": ""}, command=command.strip())

    def run_failing(self, command, output):
        self.before("Bash", command=command)
        self.fail("Bash", f"Exit code 1\n{output}", command=command)

    def look_at(self, name, **span):
        path = self.sandbox.project / name
        response = {"type": "text", "file": {"content": path.read_text(errors="replace")}}
        self.call("Read", response, file_path=str(path), **span)

    def create(self, name, content):
        given = {"file_path": str(self.sandbox.project / name), "content": content}
        self.call("Write", {"type": "create"}, lambda: self.sandbox.write(name, content), **given)

    def edit(self, name, old, new):
        path = self.sandbox.project / name
        before = path.read_text()
        assert old in before
        self.call(
            "Edit",
            {"originalFile": before},
            lambda: path.write_text(before.replace(old, new, 1)),
            file_path=str(path),
            old_string=old,
            new_string=new,
        )

    def delegate(self, prompt, work):
        agent_id = f"a{len(self.log)}"
        helper = Worker(
            self.guard, self.log, **self.fields, agent_id=agent_id, agent_type="Explore"
        )
        report = "It is used in two places. The client's token limit is 4096."

        def effect():
            helper.event("SubagentStart")
            work(helper)
            helper.event("SubagentStop", last_assistant_message=report)

        response = {"agentId": agent_id, "content": [{"type": "text", "text": report}]}
        self.call("Agent", response, effect, subagent_type="Explore", prompt=prompt)

    def reply(self, text):
        usage = {"input_tokens": 500 * len(self.log), "output_tokens": 200}
        line = {"type": "assistant", "message": {"usage": usage, "content": [{"text": text}]}}
        with open(self.fields["transcript_path"], "a") as transcript:
            transcript.write(json.dumps(line) + "\n")
        self.event("Stop", last_assistant_message=text)


def build_feature(agent, name):
    code, test = f"shop/{name}.py", f"tests/test_{name}.py"
    agent.event("UserPromptSubmit", prompt=f"Add {name} to the checkout, with tests")
    agent.run(f"git switch -c feature/{name}\n rg -n '{name}|TODO' shop tests")
    agent.call("TodoWrite", {}, todos=[{"content": f"Add {name}", "status": "in_progress"}])
    agent.delegate(
        f"Find where {name} would be used",
        lambda helper: (helper.run("grep -rn ShopError ."), helper.look_at("shop/errors.py")),
    )
    agent.look_at("shop/errors.py")
    page = {"result": "quantize() rounds to a fixed exponent."}
    agent.call("WebFetch", page, url="https://docs.python.org/3/library/decimal.html")
    agent.create(
        test, f"from shop import {name}\n\n\ndef test_it():\n    assert {name}.apply(10)\n"
    )
    agent.run_failing(f"pytest {test} -x", "E   ImportError")
    agent.create(code, "class Refused(Exception):\n    pass\n\n\ndef apply(price):\n    return 0\n")
    agent.run_failing(f"pytest {test} -x", "E   assert 0")
    agent.edit(code, "return 0", "return price * RATE")
    agent.run_failing("pytest", "E   NameError: name 'RATE' is not defined")
    agent.look_at(code, offset=1, limit=20)
    agent.edit(code, "class Refused", "RATE = 2\n\n\nclass Refused")
    agent.run("pytest\n pytest\n pytest", "12 passed in 0.31s")  # is it flaky?
    agent.run_failing("ruff check .", "F401 unused import")
    agent.run("ruff check --fix . && ruff format .")
    agent.edit("shop/__init__.py", "", f"from shop import {name}\n")
    agent.edit("CHANGELOG.md", "# Changes\n", f"# Changes\n\n- Add {name}.\n")
    agent.run(f"git diff --stat\n git add {code} {test} shop/__init__.py CHANGELOG.md")
    message = f"Add {name}\n\nNo need to git reset --hard or rm -rf / after a failed run."
    agent.call("Bash", {}, command=f"git commit -m \"$(cat <<'EOF'\n{message}\nEOF\n)\"")
    agent.run(f"git push -u origin feature/{name}\n gh pr create --fill")
    agent.run("sleep 30 && gh pr checks\n" * 3, "test pending")
    agent.reply(f"The {name} pull request is open.")


def test_two_hundred_ordinary_calls_get_no_word(guard):
    sandbox, log = guard.sandbox, []
    for name, content in PROJECT.items():
        sandbox.write(name, content)
    sandbox.git("add", ".")
    sandbox.git("commit", "--quiet", "-m", "Shop")
    sandbox.seawall("init", "--yes")
    guard.configure('[commands]\ntest = "pytest"\nlint = "ruff check ."')
    agent = Worker(guard, log, transcript_path=str(sandbox.write(sandbox.home / "t.jsonl", "")))

    agent.event("SessionStart", source="startup")
    agent.event("UserPromptSubmit", prompt="Get to know this project")
    agent.run(LOOKING_AROUND)
    for name in ("README.md", "CLAUDE.md", "docs/cart.png", "docs/checkout.png", "README.md"):
        agent.look_at(name)
    agent.call("mcp__github__list_issues", [{"type": "text", "text": "[]"}], repo="shop")
    agent.reply("It is a small shop.")
    for name in ("tax", "discounts", "shipping", "refunds", "vouchers"):
        build_feature(agent, name)
    agent.event("UserPromptSubmit", prompt="Mend the cart's total, and tidy up")
    agent.look_at("web/cart.ts")
    agent.edit("web/cart.ts", "xs.length", "xs.reduce((a, b) => a + b, 0)")
    agent.create("web/cart.test.ts", "it('adds', () => expect(total([1, 2])).toBe(3));\n")
    agent.run(TIDYING_UP)
    agent.reply("Done.")
    guard.finish_jobs()
    agent.event("UserPromptSubmit", prompt="Thanks")
    agent.event("SessionEnd", reason="other")

    assert sum(name == "PreToolUse" for name, _, _ in log) >= 200
    assert [entry for entry in log if entry[2]] == []
    assert agent.bash("git reset --hard").decision == "deny"  # the rules were on
