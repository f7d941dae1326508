"""dedicated-tools, rejection-advice and command-env."""

import pytest

from tests.support import cases

ALL_TOOLS = ("Bash", "Read", "Edit", "Grep", "Glob")


@pytest.mark.parametrize(
    ("command", "tool"),
    cases(
        Read="""
        cat src/index.js
        cd src && cat -n a.py b.py 2>/dev/null
        head -20 app.py
        tail -n 5 app.log
        sed -n '10,20p' app.py
        """,
        Edit="sed -i 's/a/b/' app.py",
        Grep="""
        grep -rn TODO src
        rg -i --glob '*.py' todo .
        """,
        Glob="""
        find src -type f -name '*.py'
        ls src
        """,
        none="""
        cat app.py | wc -l
        cat a b > c
        cat > a.txt <<EOF⏎x⏎EOF
        cat *.md
        cat "$(mktemp)"
        cat /proc/cpuinfo
        x=$(cat VERSION)
        echo cat app.py
        git log | head -5
        tail -f app.log
        head -c 8 a.bin
        grep -q x app.py && echo yes
        grep -v x app.py
        ps | grep python
        sed 's/a/b/' app.py
        sed -i 's/a/b/' a.py b.py
        find . -name '*.pyc' -delete
        find . -mtime -1
        ls
        ls -la src
        ssh box cat /etc/hosts
        """,
    ),
)
def test_plain_commands_are_sent_to_the_hosts_tool(only, command, tool):
    reason = only("dedicated-tools").has_tools(*ALL_TOOLS).bash(command).reason
    assert reason.endswith(f"Use the {tool} tool.") if tool != "none" else not reason


def test_only_tools_that_the_agent_has_are_pointed_to(only):
    def refused(agent):
        commands = ("cat a", "sed -i s/a/b/ a", "grep x a", "ls src")
        return [c.split()[0] for c in commands if agent.bash(c).decision == "deny"]

    assert refused(only("dedicated-tools")) == ["cat", "sed"]
    assert refused(only("dedicated-tools").has_tools("Bash", "Read", "Edit")) == ["cat", "sed"]
    assert refused(only("dedicated-tools").has_tools("Bash", "Grep")) == ["grep"]


def test_a_skills_own_command_is_not_the_agents_choice(only):
    call = {"tool_name": "Bash", "tool_input": {"command": "cat app.py"}}
    assert only("dedicated-tools").event("PreSkillShellCommand", **call).json == {}


def reject(agent, tool, **given):
    agent.event("PermissionRequest", tool_name=tool, tool_input=given)
    assert agent.event("Interrupt", reason="permission_denied").json == {}


def test_advice_on_a_rejection_comes_once_with_the_next_prompt(only):
    agent = only("rejection-advice", "advise")
    for _ in range(2):
        reject(agent, "Bash", command="rm notes.txt")
        said = agent.event("UserPromptSubmit", prompt="No").advice
        assert "`Bash rm notes.txt`" in said
        assert "check" not in said
        assert agent.bash("ls").json == {}


@pytest.mark.parametrize(
    ("tool", "check"),
    [("mongodb__find", "$oid"), ("datadog__get_logs", "time range"), ("snowflake__sql", "LIMIT")],
)
def test_a_rejected_query_gets_its_checklist(only, tool, check):
    agent = only("rejection-advice", "advise")
    reject(agent, f"mcp__{tool}")
    assert check in agent.bash("ls").advice
    assert (
        check
        in agent.event("PostToolUseFailure", tool_name=f"mcp__{tool}", is_interrupt=True).advice
    )


def test_escape_and_errors_are_no_rejections(only):
    agent = only("rejection-advice", "advise")
    agent.event("PermissionRequest", tool_name="Bash")
    agent.event("Interrupt", reason="stop")
    assert agent.fail("Bash").json == agent.event("UserPromptSubmit", prompt="x").json == {}


AWKWARD = "it's $HOME `id`\n\"; é"


def start(only, tmp_path, mode="advise", values=f"CI = '1'\nODD = '''{AWKWARD}'''"):
    profile = tmp_path / "profile.sh"
    options = f"[rules.command-env.values]\n{values}"
    agent = only("command-env", mode, options, {"CLAUDE_ENV_FILE": str(profile)})
    return agent, agent.event("SessionStart", source="startup"), profile


def test_variables_reach_a_shell_as_written_and_only_their_names_the_model(only, tmp_path):
    agent, reply, profile = start(only, tmp_path)
    written = profile.read_text()
    agent.event("SessionStart", source="compact")
    assert profile.read_text() == written
    done = agent.sandbox.run("sh", "-c", '. "$0"; printenv CI; printenv ODD', profile)
    assert done.stdout == f"1\n{AWKWARD}\n"
    assert reply.advice.endswith("CI, ODD.")


def test_what_else_is_in_the_profile_stays_and_wins(only, tmp_path):
    (tmp_path / "profile.sh").write_text("export CI=theirs")
    agent, _, profile = start(only, tmp_path)
    assert agent.sandbox.run("sh", "-c", '. "$0"; printenv CI', profile).stdout == "theirs\n"


@pytest.mark.parametrize(
    ("mode", "values", "complaint"),
    [
        ("observe", "CI = '1'", ""),
        ("advise", "", ""),
        ("advise", 'A = "\\u0000"', "values"),
        ("advise", "'A; touch x' = '1'", "values"),
        ("advise", '"A\\n" = "1"', "values"),
    ],
)
def test_nothing_is_set_when_observing_or_with_a_bad_entry(only, tmp_path, mode, values, complaint):
    _, reply, profile = start(only, tmp_path, mode, values)
    assert (profile.exists(), reply.advice) == (False, "")
    assert complaint in reply.notice
