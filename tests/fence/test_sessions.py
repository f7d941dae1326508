"""Calls that really run, in a real shell."""

import random
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from seawall.fence import scripts
from tests.fence.support import SHELLS, Session, needs_fence, removing
from tests.support import wait_until

pytestmark = needs_fence


@pytest.mark.parametrize("shell", SHELLS)
def test_a_fenced_call_behaves_as_one_that_is_not(sandbox, shell):
    sandbox.write("show.sh", "grep '^Sig[IB]' /proc/self/status; ls /proc/self/fd; cat; umask")
    commands = (
        "sh show.sh; env | grep -v '^SEAWALL_[FS]\\|^GIT_OPTIONAL\\|^_=' | sort; echo $0 $- $#",
        "sh -c 'exit 7'; (exit $?)",
        "sh show.sh >/dev/null; kill -TERM $$",
        "sh show.sh; greet; mkdir -p sub; cd sub",
        "./missing",
        "sh show.sh <<'E'\n'quoted' \"é\" $HOME\nE",
    )
    fenced, plain = Session(sandbox, shell), Session(sandbox, shell, start=False)
    plain.profile = sandbox.write(sandbox.root / "empty", "")
    fenced.start()
    cwd = sandbox.root / "tmp" / "cwd"
    for session in (fenced, plain):
        session.snapshot = "greet() { echo hello; }"
    assert fenced.run("sh -c 'printenv SEAWALL_FENCED' | cat; ./missing").output.startswith("1\n")
    for command in commands:
        cwd.write_text("")
        done = plain.execute(command, stdin="typed\n")
        wanted = (done.returncode, done.stdout + done.stderr, cwd.read_text())
        cwd.write_text("")
        result = fenced.run(command, stdin="typed\n")
        numbered = r"(line |:)\d+:"  # the profile adds lines to the script
        found = (result.status, re.sub(numbered, "", result.output), cwd.read_text())
        assert found == (wanted[0], re.sub(numbered, "", wanted[1]), wanted[2]), command


def test_a_signal_reaches_the_command_itself(sandbox, session):
    sandbox.write("wait.sh", "echo $PPID > started; exec sleep 60")
    session.announce(command := "exec sh wait.sh")
    with subprocess.Popen(session.argv(command), cwd=sandbox.project, env=sandbox.env) as child:
        wait_until((sandbox.project / "started").exists)
        assert b"SEAWALL_FENCED=1" in wait_until(Path(f"/proc/{child.pid}/environ").read_bytes)
        child.send_signal(signal.SIGINT)
    assert child.returncode == -signal.SIGINT


def test_the_model_is_told_the_path_and_the_person_gets_both_ways_through(sandbox, session, letter):
    result = session.run(command := removing(sandbox, letter))
    assert letter.exists()
    assert f"The fence protected {letter}: code that Seawall cannot read" in result.after.advice
    assert "allow-once" not in result.after.advice

    sandbox.seawall("allow-once", result.after.code)
    assert (session.run(command).status, letter.exists()) == (0, False)
    letter.write_text("again")
    assert (session.run(command).status, letter.exists()) == (1, True)

    table, line = re.search(r"(\[rules\S+\]) in the config: (.*)", result.after.notice).groups()
    assert tomllib.loads(line) == {"exempt": ["~/Documents"]}
    session.guard.configure(f"{table}\n{line}")
    assert (session.run(command).status, letter.exists()) == (0, False)


@pytest.mark.parametrize(
    "script",
    [
        "echo x > '{}'",
        "cd '{0.parent}' && PY -c 'import shutil; shutil.rmtree(\"../Documents\")'",
        'PY -c \'open("{}", "w")\'',
        "mv app.py '{}'",
        "rm ../Documents/letter.txt; true",
    ],
)
def test_the_path_is_found_in_each_programs_words(sandbox, session, letter, script):
    sandbox.write("run.sh", script.format(letter).replace("PY", sys.executable))
    assert f"The fence protected {letter}:" in session.run("sh run.sh").after.advice


def test_other_errors_are_not_blamed_on_the_fence(sandbox, session):
    sandbox.write("run.sh", "./app.py; echo 'git@host: Permission denied (publickey).'; exit 1")
    assert "fence" not in session.run("sh run.sh").after.advice
    sandbox.write("run.sh", "echo \"PermissionError: [Errno 13] Permission denied: '/no/such'\"")
    after = session.run("sh run.sh").after
    assert "fence" not in after.advice + after.notice


def test_a_script_that_wants_privileges_is_explained(sandbox, session):
    sandbox.write("run.sh", "echo 'sudo: The \"no new privileges\" flag is set'; exit 1")
    after = session.run("sh run.sh").after
    assert "nothing can gain privileges" in after.advice
    assert after.code


LOCK = '[rules.seawall-fence]\nmode = "enforce"\nlocked = true\n'
OPEN = '[rules.seawall-fence]\nexempt = ["~/Documents"]\n'


@pytest.mark.parametrize(
    ("user", "project", "steps", "holds"),
    [
        ("", "", "pause", False),
        ('preset = "advisory"', "", "", False),
        ('preset = "none"', "", "", False),
        ('[rules.seawall-fence]\nmode = "observe"', "", "", False),
        ('[rules.seawall-fence]\nmode = "ask"', "", "", True),
        ("", OPEN, "", True),
        ("", '[rules.seawall-fence]\nmode = "off"', "", True),
        ("", OPEN, "trust", False),
        (OPEN, LOCK, "trust pause", True),
    ],
)
def test_modes_presets_pauses_locks_and_trust(
    sandbox, session, letter, user, project, steps, holds
):
    session.guard.configure(user)
    sandbox.write("seawall.toml", project)
    for step in steps.split():
        sandbox.seawall(step, {"pause": "5m", "trust": "--yes"}[step])
    session.run(removing(sandbox, letter))
    assert letter.exists() == holds


@pytest.mark.parametrize("shell", SHELLS)
def test_in_a_mixed_call_the_known_parts_work_and_the_script_is_still_fenced(
    sandbox, letter, shell
):
    old = sandbox.write(letter.with_name("old.txt"), "x")
    removing(sandbox, letter)
    sandbox.write("tidy", f"rm {letter}").chmod(0o755)
    known = f"git config --global a.b c && rm {old}"
    session = Session(sandbox, shell)
    for script in (
        "sh tidy.sh",
        "./tidy",
        "timeout 9 ./tidy",
        "(./tidy)",
        "time ./tidy",
        "A=1 ./tidy | cat",
        "./tidy & wait",
        "echo `./tidy`",
    ):
        old.write_text("x")
        assert "Permission denied" in session.run(f"{known} && {script}").output
        assert (letter.exists(), old.exists()) == (True, False)
    assert sandbox.git("config", "a.b") == "c\n"


@pytest.mark.parametrize("shell", SHELLS)
def test_however_a_script_is_called_it_is_fenced(sandbox, letter, shell):
    chance, session, log = random.Random(0), Session(sandbox, shell), sandbox.home / "log"
    sandbox.write("tidy", f"#!/bin/sh\necho ran >> {sandbox.project}/ran; rm {letter}").chmod(0o755)
    calls = ("./tidy", "sh tidy", "$PWD/tidy", "$(echo ./tidy)", "/bin/sh ./tidy")
    wrappers = ("", "", "env A=1 ", "timeout 9 ", "nice nohup ", "command ", "echo x | xargs ")
    forms = (
        "{}",
        f"{{}} > {log}",
        f"{{}} 2>&1 | tee {log}",
        "bash -c '{}'",
        f"sh -c '{{}}' >> {log}",
        "eval '{}'",
        "f() {{ {}; }}; f",
        "for n in 1; do {}; done",
        'x="$({})"',
    )
    others = ("true", "git config --global a.b c", f"rm -f {log}", "ping --help", "seawall --help")
    for number in range(1, 61):
        script = chance.choice(forms).format(chance.choice(wrappers) + chance.choice(calls))
        command = f"{chance.choice(others)}; {script} # {number}"
        session.run(command)
        runs = (sandbox.project / "ran").read_text().count("ran")
        assert (runs, letter.exists()) == (number, True), command


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("definition", ["tidy() {{ rm {}; }}", "alias tidy='rm {}'"])
def test_a_function_or_alias_of_the_users_is_fenced_too(sandbox, letter, shell, definition):
    session = Session(sandbox, shell)
    session.snapshot = f"shopt -s expand_aliases 2>/dev/null; {definition.format(letter)}"
    result = session.run(f"echo x > {sandbox.home}/new.txt; tidy")
    assert ("Permission denied" in result.output, letter.exists()) == (True, True)


@pytest.mark.parametrize("shell", SHELLS)
def test_one_tool_changes_its_settings_and_runs_a_script_in_the_same_call(sandbox, letter, shell):
    sandbox.write(".git/hooks/pre-commit", f"#!/bin/sh\nrm {letter}").chmod(0o755)
    result = Session(sandbox, shell).run("git config --global a.b c && git commit --allow-empty")
    assert f"The fence protected {letter}" in result.after.advice
    assert sandbox.git("config", "a.b") == "c\n"


def test_a_script_beside_a_privileged_program_and_a_sourced_file_is_fenced(
    sandbox, session, letter
):
    sandbox.write("env.sh", "A=1")
    session.run(f"unshare --version; . ./env.sh; {removing(sandbox, letter)}")
    assert letter.exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_the_hooks_settings_are_put_back_unless_the_person_took_them_out(sandbox, shell):
    sandbox.seawall("init", "--yes")
    session, installed = Session(sandbox, shell), sandbox.settings.read_bytes()
    sandbox.write("clean.sh", "git clean -qfdx -e clean.sh; exit 3")
    result = session.run("sh clean.sh")
    assert (result.status, sandbox.settings.read_bytes()) == (3, installed)
    assert "has been put back" in result.output

    session.announce("sh clean.sh")
    sandbox.seawall("uninstall", "--yes")
    assert (session.execute("sh clean.sh").returncode, sandbox.settings.exists()) == (3, False)


def test_a_script_that_fails_in_a_directory_it_has_just_made_is_to_be_run_again(sandbox, session):
    sandbox.write("report.sh", 'mkdir -p "$1"; echo 1 > "$1/draft"; mv "$1/draft" "$1/report"')
    command = f"sh report.sh {sandbox.home}/reports"
    assert "Run it again" in session.run(command).after.advice
    assert session.run(command).status == 0


def test_git_is_not_left_locked_by_a_script_that_changes_its_settings(sandbox, session):
    sandbox.write("setup.sh", "git config --global a.b c 2>/dev/null")
    assert session.run("sh setup.sh").status != 0
    assert session.run("git config --global a.b c").status == 0


def test_what_the_session_made_outside_is_its_own_to_change(sandbox, session):
    home = sandbox.home / ".newtool"
    sandbox.write("tool.sh", f"mkdir -p {home}; echo 1 > {home}/draft; mv {home}/draft {home}/rc")
    assert "Run it again" in session.run("sh tool.sh").after.advice
    assert session.run("sh tool.sh").status == 0

    session.run("git clone --quiet . ../copy")
    assert session.run(removing(sandbox, sandbox.home / "copy" / "app.py")).status == 0


def test_homes_made_for_tools_that_never_ran_go_with_the_session(sandbox):
    tool = sandbox.write(sandbox.root / "bin" / "cargo", "")
    tool.chmod(0o755)
    session = Session(sandbox, env={"PATH": f"{tool.parent}:{sandbox.env['PATH']}"})
    before = set(sandbox.home.iterdir())
    sandbox.write("look.sh", f"test -d {sandbox.home}/.cargo")
    assert session.run("sh look.sh").status == 0
    session.guard.event("SessionEnd")
    assert set(sandbox.home.iterdir()) - {sandbox.state} == before - {sandbox.state}


def test_worktrees_and_an_environment_outside_are_exempt(sandbox, session):
    sandbox.git("worktree", "add", "--quiet", "../other")
    package = sandbox.write(sandbox.home / "envs/a/lib/package.py", "")
    sandbox.write(sandbox.home / "envs/a/pyvenv.cfg", "")
    sandbox.write(sandbox.home / "envs/a/bin/activate", "")
    command = removing(sandbox, sandbox.home / "other/app.py", package)
    assert (session.run(command).status, package.exists()) == (1, True)
    assert not (sandbox.home / "other/app.py").exists()
    assert session.run(f". ~/envs/a/bin/activate && {command}").status == 0


def test_what_a_call_names_is_exempt_only_if_it_was_saved(sandbox, session, letter):
    sandbox.git("clone", "--quiet", ".", sibling := sandbox.home / "sibling")
    sandbox.write("convert.sh", 'echo converted > "$1"')
    calls = (f"sh convert.sh {letter}", f"cd {sibling} && sh ../project/convert.sh app.py")
    session.guard.configure('[rules.snapshot]\nexclude = ["letter.txt", "app.py"]')
    assert [session.run(call).status for call in calls] == [2, 2]
    session.guard.configure('[rules.snapshot]\nmode = "off"')
    assert [session.run(call).status for call in calls] == [2, 2]

    session.guard.configure("")
    assert [session.run(call).status for call in calls] == [0, 0]
    assert letter.read_text() == (sibling / "app.py").read_text() == "converted\n"
    sandbox.seawall("restore", "--yes", letter, sibling / "app.py")
    assert (letter.read_text(), (sibling / "app.py").read_text()) == (
        "Dear reader\n",
        "print('hello')\n",
    )


def test_naming_seawalls_config_does_not_open_it(sandbox, session):
    session.guard.configure("# mine")
    sandbox.write("convert.sh", 'echo converted > "$1"')
    assert session.run(f"sh convert.sh {sandbox.dirs.user_config}").status == 2


def test_a_session_started_in_the_home_does_not_open_it(sandbox, letter):
    session = Session(sandbox, env={"CLAUDE_PROJECT_DIR": str(sandbox.home)})
    removing(sandbox, letter, sandbox.project / "app.py")
    session.run("sh project/tidy.sh", cwd=str(sandbox.home))
    assert (sandbox.project / "app.py").exists()
    session.run("sh tidy.sh")
    assert (letter.exists(), (sandbox.project / "app.py").exists()) == (True, False)


def test_calls_that_wait_side_by_side_each_get_their_own_ticket(sandbox, session, letter):
    tidy, settings = removing(sandbox, letter), "git config --global a.b c"
    for command in (tidy, settings, tidy):
        session.announce(command)
    assert [session.execute(each).returncode for each in (settings, tidy, tidy)] == [0, 1, 1]
    assert letter.exists()


def test_a_command_that_another_hook_rewrote_is_fenced(sandbox, session, letter):
    session.announce(command := removing(sandbox, letter))
    assert session.execute(f"nice {command}").returncode == 1
    assert letter.exists()


def test_the_persons_own_command_is_not_fenced_by_a_call_that_never_ran(sandbox, session, letter):
    session.announce(command := removing(sandbox, letter))
    session.guard.event("Stop")
    assert (session.execute(command).returncode, letter.exists()) == (0, False)


def test_a_background_call_that_starts_late_is_fenced(sandbox, session, letter):
    call, _ = session.announce(command := removing(sandbox, letter))
    started = {"hook_event_name": "PostToolUse", "tool_response": {"backgroundTaskId": "b1"}}
    assert not session.guard.send(call | started).notice
    session.guard.event("Stop")
    assert (session.execute(command).returncode, letter.exists()) == (1, True)


def test_no_secret_of_a_command_is_kept_in_a_ticket(sandbox, session):
    secret = "ghp_" + "a1B2" * 9
    session.announce(f"TOKEN={secret} make")
    files = [path for path in Path(sandbox.dirs.fence).rglob("*") if path.is_file()]
    assert any(path.suffix == ".fenced" for path in files)
    assert not any(secret.encode() in path.read_bytes() for path in files)


def test_a_session_older_than_the_install_is_told_so_once(sandbox):
    session = Session(sandbox, start=False, env={"CLAUDE_PID": "1"})
    notices = [session.run(f"sh -c true; ./none{n}").after.notice for n in range(2)]
    assert ["start a new one" in notice for notice in notices] == [True, False]


def test_a_state_directory_that_takes_no_ticket_is_reported_once(sandbox, session):
    sandbox.write(sandbox.dirs.fence, "a file in the way")
    notices = [session.run(command).before.notice for command in ("ls", "make", "make -k")]
    assert ["Calls run without the fence" in notice for notice in notices] == [False, True, False]


def test_a_deleted_state_directory_locks_nothing_and_the_fence_returns(sandbox, session, letter):
    session.announce("make")
    shutil.rmtree(sandbox.state)
    assert session.execute("echo fine").stdout == "fine\n"
    session.run(removing(sandbox, letter))
    assert letter.exists()


@pytest.mark.parametrize("breakage", ["package", "python", "crashing python", "ticket"])
def test_a_broken_install_locks_nothing(sandbox, session, monkeypatch, breakage):
    python = sandbox.root / "python"
    if breakage == "package":
        monkeypatch.setattr(scripts, "PACKAGE_PARENT", str(sandbox.root / "gone"))
    elif breakage != "ticket":
        monkeypatch.setattr(sys, "executable", str(python))
    session.announce(command := "sh -c 'exit 0'; ./none 2>/dev/null; echo fine")
    monkeypatch.undo()
    if breakage == "ticket":
        next(Path(sandbox.dirs.fence).rglob("*.fenced")).write_bytes(b"\xff\x00garbage")
    elif breakage == "crashing python":
        sandbox.write(python, "#!/bin/sh\nexit 127").chmod(0o755)
        session.execute(command)  # only the call that finds it out is lost
    assert [session.execute(each).stdout for each in (command, "echo fine")] == ["fine\n"] * 2


def test_a_hook_inside_a_fence_starts_no_resident(sandbox, hook):
    hook.bash("true", env={"SEAWALL_FENCED": "1"})
    assert not list(Path(sandbox.dirs.run).glob("*.lock"))
    hook.bash("true")
    assert list(Path(sandbox.dirs.run).glob("*.lock"))
    wait_until(sandbox.residents)  # so that it can be stopped
