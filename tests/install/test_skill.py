"""`init --waves` and `init --migrate`."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from seawall.install import skill
from seawall.waves import prompts

SCOUT = ".claude/agents/scout.md"
NEIGHBOUR = {"type": "command", "command": "notify --no-warn_stubs"}
POLYWAVE_HOOK = {"type": "command", "command": '"$HOME/.claude/agents/hooks/warn_stubs"'}


def snapshot(sandbox):
    """All of the home directory that is not Seawall's own state or config."""
    paths = (p for p in sandbox.home.rglob("*") if not p.name.startswith("seawall"))
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in paths
        if not path.is_relative_to(sandbox.state)
    }


def warnings(sandbox, name):
    checks = json.loads(sandbox.seawall("doctor", "--json").stdout)["checks"]
    return " ".join(c["detail"] for c in checks if (c["name"], c["status"]) == (name, "warning"))


@pytest.mark.parametrize("flags", [(), ("--user",)])
def test_from_dry_run_to_uninstall(sandbox, flags):
    root = (sandbox.home if flags else sandbox.project) / ".claude"
    before = snapshot(sandbox)
    shown = sandbox.seawall("init", "--waves", "--dry-run", *flags).stdout
    assert all(f"+++ {root}/{path}\n" in shown for path in prompts.files())
    assert snapshot(sandbox) == before

    assert sandbox.seawall("init", "--waves", "--yes", *flags).stderr == ""
    for path, text in prompts.files().items():
        assert (root / path).read_text().startswith(text)
    assert sandbox.git("status", "--porcelain") == ("" if flags else "?? seawall.toml\n")
    # The sandbox's PATH does not have it.
    program = (root / "agents/scout.md").read_text().split("`polywave-tools` means `")[1]
    done = sandbox.run(*shlex.split(program.partition("`")[0]), "version")
    assert "seawall" in done.stdout

    sandbox.seawall("uninstall", *flags)
    assert snapshot(sandbox) == before


@pytest.mark.slow
def test_a_later_init_refreshes_what_doctor_finds_stale(sandbox):
    sandbox.seawall("init", "--waves", "--yes")
    fresh = snapshot(sandbox)
    sandbox.write(SCOUT, skill._sealed("An earlier version.\n"))
    sandbox.write(".claude/skills/polywave/references/dropped.md", skill._sealed("Old.\n"))
    (sandbox.project / ".claude/agents/planner.md").unlink()
    assert "3 stale or missing files" in warnings(sandbox, "skill")
    sandbox.seawall("init")
    assert snapshot(sandbox) == fresh
    assert warnings(sandbox, "skill") == ""


def test_a_persons_own_files_are_never_replaced_or_removed(sandbox):
    own = sandbox.write(".claude/agents/planner.md", "Plans my holidays.\n")
    link = sandbox.project / ".claude/agents/critic-agent.md"
    link.symlink_to("../../absent.md")
    hidden = sandbox.write(sandbox.home / SCOUT, "Finds campsites.\n")
    complaint = sandbox.seawall("init", "--waves", "--yes").stderr
    assert "agents/critic-agent.md, agents/planner.md" in complaint
    assert f"in place of your {hidden}." in complaint
    assert "Polywave is also installed" not in complaint
    assert ".claude/agents/planner.md" in sandbox.git("status", "--porcelain", "-uall")

    edited = sandbox.write(SCOUT, (sandbox.project / SCOUT).read_text() + "Prefer two agents.\n")
    sandbox.seawall("init", "--migrate")
    sandbox.seawall("uninstall")
    assert set((sandbox.project / ".claude").rglob("*.md")) == {own, link, edited}
    assert own.read_text() == "Plans my holidays.\n"
    assert edited.read_text().endswith("Prefer two agents.\n")
    assert not link.exists()


@pytest.fixture
def polywave(sandbox):
    """As its installer leaves it: links into a clone, entries among others, and a program."""
    clone, claude = sandbox.home / "code/polywave", sandbox.home / ".claude"
    sandbox.write(clone / "skill/SKILL.md", "# Polywave's orchestrator\n")
    sandbox.write(clone / "scout.md", "You are Polywave's scout.\n")
    sandbox.write(claude / "agents/planner.md", "Plans my holidays.\n")
    (claude / "agents/scout.md").symlink_to(clone / "scout.md")
    (claude / "skills").mkdir()
    (claude / "skills/polywave").symlink_to("../../code/polywave/skill")
    groups = [{"matcher": "Write", "hooks": [POLYWAVE_HOOK, NEIGHBOUR]}]
    sandbox.write(sandbox.user_settings, json.dumps({"hooks": {"PostToolUse": groups}}))
    program = sandbox.write(sandbox.home / "go/bin/polywave-tools", b"\x7fELF")
    directories = (program.parent, Path(sys.executable).parent, sandbox.env["PATH"])
    sandbox.env["PATH"] = os.pathsep.join(map(str, directories))
    return [claude / "agents/scout.md", claude / "skills/polywave", program]


def test_polywave_is_noticed_and_left_alone(sandbox, polywave):
    before = snapshot(sandbox)
    complaint = sandbox.seawall("init", "--user", "--waves").stderr
    found = ", ".join(map(str, [f"hooks in {sandbox.user_settings}", *polywave]))
    assert f"Polywave is also installed: {found}." in complaint
    assert "seawall init --migrate" in warnings(sandbox, "polywave")
    changed = {path for path, content in before.items() - snapshot(sandbox).items()}
    assert changed == {sandbox.user_settings}
    assert os.listdir(polywave[1]) == ["SKILL.md"]


@pytest.mark.parametrize("flags", [(), ("--user",)])
def test_a_migration_can_be_put_back_to_the_byte(sandbox, polywave, flags):
    before = snapshot(sandbox)
    shown = sandbox.seawall("init", "--migrate", "--dry-run", *flags).stdout
    assert all(f"Would set aside {path}\n" in shown for path in polywave)
    assert "skills/polywave/SKILL.md\n@@ -0,0" in shown
    assert snapshot(sandbox) == before

    done = sandbox.seawall("init", "--migrate", "--yes", *flags)
    assert "Polywave is also" not in done.stderr
    handlers = json.loads(sandbox.user_settings.read_text())["hooks"]["PostToolUse"][0]["hooks"]
    assert handlers == [NEIGHBOUR]
    assert not polywave[2].exists()
    root = sandbox.home if flags else sandbox.project
    assert (root / SCOUT).read_text().startswith(prompts.files()["agents/scout.md"])

    sandbox.seawall("uninstall", "--restore", *flags)
    assert snapshot(sandbox) == before
    assert "no backup" in sandbox.seawall("uninstall", "--restore", status=1).stderr


def test_putting_back_loses_nothing_that_came_since(sandbox, polywave):
    sandbox.seawall("init", "--migrate", "--yes")
    sandbox.write(sandbox.user_settings, {"model": "opus"})
    newer = sandbox.write(polywave[0], "Mine.\n")
    assert str(newer) in sandbox.seawall("uninstall", "--restore", status=1).stderr
    assert newer.read_text() == "Mine.\n"
    newer.unlink()
    sandbox.seawall("uninstall", "--restore")
    assert json.loads(sandbox.user_settings.read_text()) == {
        "model": "opus",
        "hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [POLYWAVE_HOOK]}]},
    }
    assert all(path.exists() for path in polywave)


def test_a_program_outside_the_home_is_named_and_not_moved(sandbox):
    program = sandbox.write(sandbox.root / "opt/polywave-tools", b"\x7fELF")
    sandbox.env["PATH"] += f"{os.pathsep}{program.parent}"
    assert f"{program} is Polywave's own" in sandbox.seawall("init", "--migrate", "--yes").stderr
    assert program.exists()
