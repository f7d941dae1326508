"""`destructive-git` judges by what would be lost. The tests set the scene; no command is run."""

import shutil

import pytest

from tests.snapshots.support import call, edit
from tests.support import BY_COMMAND, cases


def commit(sandbox, name, text, cwd=None):
    sandbox.write((cwd or sandbox.project) / name, text)
    sandbox.git("add", name, cwd=cwd)
    sandbox.git("commit", "-qm", f"Change {name}", cwd=cwd)


def git(sandbox, steps):
    for step in steps.split(";"):
        sandbox.run("git", *step.split())


def verdicts(guard, table):
    """In the session that `call` and `edit` are in."""
    return [(command, guard.bash(command).decision) for command, _ in table]


LINES = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def repository(guard):
    commit(guard.sandbox, "lib.py", "old\n")
    commit(guard.sandbox, "lib.py", LINES)
    guard.sandbox.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return guard.sandbox


IN_A_CLEAN_TREE = cases(
    pass_="""
        git reset --hard
        git reset --hard HEAD~1
        git fetch && git reset --hard origin/main
        git status > /tmp/nonexistent/log; git reset --hard && git clean -fd
        git checkout -- .
        git checkout -f main
        git checkout HEAD~1 -- lib.py
        git restore --source=HEAD~1 lib.py
        git clean -fdx
        git stash clear
        git branch -D nonexistent
    """,
    deny="""
        echo x >> lib.py && git reset --hard
        make && git checkout -- lib.py
        git stash pop; git checkout .
        git add -A && git reset --hard
        git reset --soft HEAD~1 && git reset --hard
        git reset --hard no-such-commit
        git checkout -- "$FILE"
        git --work-tree=.. reset --hard
        ssh host git reset --hard
        git push --force
        git reflog expire --all
    """,
)


def test_in_a_clean_tree(guard, repository):
    repository.write("build/out.o", "")
    repository.write("src/__pycache__/a.pyc", "")
    assert verdicts(guard, IN_A_CLEAN_TREE) == IN_A_CLEAN_TREE


@pytest.mark.parametrize("config", [BY_COMMAND, 'preset = "strict"'])
def test_the_command_may_be_made_to_decide(guard, config):
    guard.configure(config)
    assert "would discard any uncommitted changes." in guard.bash("git reset --hard").reason


WITH_BOTH_AT_WORK = cases(
    pass_="""
        git restore lib.py
        git checkout -- lib.py
        git checkout HEAD -- lib.py src
        git checkout origin/main lib.py
        git restore .gitignore
        git clean -f made.py
        cd src && git checkout .
    """,
    deny="""
        git restore app.py
        git restore lib.py app.py
        git restore '*.py'
        git checkout .
        git checkout -- :/
        git reset --hard
        git clean -f
        git clean -f notes.md
    """,
)


def test_the_session_may_discard_its_own_named_changes_and_not_the_persons(guard, repository):
    commit(repository, "src/a.py", "a\n")
    repository.write("app.py", "the person's\n")
    repository.write("notes.md", "the person's\n")
    (repository.project / ".gitignore").unlink()
    for name in ("lib.py", "app.py", "lib.py"):
        edit(guard, name, f"{(repository.project / name).read_text()}the agent's\n")
    with call(guard):
        repository.write("src/a.py", "by a script\n")
        repository.write("made.py", "by a script\n")
        repository.git("add", "src")
    assert verdicts(guard, WITH_BOTH_AT_WORK) == WITH_BOTH_AT_WORK
    assert guard.bash("git restore lib.py", session_id="another").decision == "deny"

    reason = guard.bash("git restore lib.py app.py").reason
    assert "changes to 1 file (app.py)" in reason
    assert "`git stash push -- lib.py app.py`" in reason
    assert "(made.py, notes.md)" in guard.bash("git clean -fd").reason

    guard.configure('[rules.snapshot]\nmode = "off"')
    assert guard.bash("git restore lib.py").decision == "deny"


@pytest.mark.parametrize("then", ["edits", "stages", "has stashed"])
def test_a_file_in_which_the_person_had_a_hand_stays_guarded(guard, repository, then):
    if then == "edits":
        edit(guard, "lib.py", "the agent's")
        repository.write("lib.py", "the agent's, and the person's")
    else:
        repository.write("lib.py", "the person's")
        git(repository, "add lib.py" if then == "stages" else "stash")
        repository.write("lib.py", LINES)
        with call(guard, "./script" if then == "stages" else "git stash pop"):
            repository.write("lib.py", "put there by the call")
    assert guard.bash("git checkout HEAD -- lib.py").decision == "deny"


def test_what_git_status_does_not_show_stays_guarded(guard, repository):
    repository.git("update-index", "--assume-unchanged", "app.py")
    assert guard.verdict("git reset --hard") == "pass"
    repository.write("app.py", "local settings")
    assert guard.verdict("git reset --hard") == "deny"
    git(repository, "update-index --no-assume-unchanged app.py; checkout app.py")
    git(repository, "rm -q --cached lib.py; commit -qm Untrack; branch copy")
    repository.write("lib.py", "no longer tracked")
    assert guard.verdict("git reset --hard") == "pass"
    assert guard.verdict("git reset --hard HEAD~1") == "deny"
    assert guard.verdict("git checkout HEAD~1 -- lib.py") == "deny"


def test_a_reset_that_drops_the_only_copy_of_a_commit_is_stopped(guard, repository):
    commit(repository, "new.py", "not pushed")
    assert "drop 1 commit that no other" in guard.bash("git reset --hard origin/main").reason
    assert guard.verdict("git branch before-reset && git reset --hard origin/main") == "pass"
    repository.git("branch", "before-reset")
    assert guard.verdict("git reset --hard origin/main") == "pass"


@pytest.mark.parametrize(
    "merge", ["merge --squash topic; commit -qm Squashed", "cherry-pick ..topic"]
)
def test_a_branch_may_go_once_its_changes_are_merged(guard, repository, merge):
    git(repository, "switch -qc topic")
    commit(repository, "lib.py", LINES.replace("line 20", "first"))
    commit(repository, "lib.py", LINES.replace("line 20", "second"))
    git(repository, "switch -q main")
    commit(repository, "lib.py", LINES.replace("line 2\n", "meanwhile\nand more\n"))
    assert "delete topic, with 2 unmerged commits" in guard.bash("git branch -D topic").reason
    git(repository, merge)
    commit(repository, "lib.py", "all rewritten since\n")
    assert guard.verdict("git checkout main && git pull && git branch -D topic") == "pass"
    assert guard.verdict("git checkout topic && git pull && git branch -D topic") == "deny"
    git(repository, "switch -q topic")
    commit(repository, "late.py", "after the merge")
    git(repository, "switch -q main; branch twin topic")
    assert guard.verdict("git branch -D topic") == "pass"
    assert guard.verdict("git branch -D topic twin") == "deny"
    assert guard.verdict("git branch -D topic; git update-ref -d refs/heads/twin") == "deny"


def test_a_stash_may_go_once_it_has_been_applied(guard, repository):
    commit(repository, "other.py", LINES)
    repository.write("lib.py", "an older idea")
    repository.git("stash")
    repository.write("lib.py", LINES.replace("line 5", "stashed"))
    repository.write("other.py", LINES.replace("line 5", "stashed"))
    repository.write("untracked.py", "stashed")
    repository.git("stash", "-u")
    commit(repository, "lib.py", LINES.replace("line 5", "committed"))
    commit(repository, "other.py", LINES.replace("line 25", "committed"))
    assert guard.verdict("git stash drop") == "deny"
    assert "CONFLICT" in repository.run("git", "stash", "pop").stdout
    assert guard.verdict("git stash drop") == "pass"
    repository.write("lib.py", LINES.replace("line 5", "resolved"))
    assert guard.verdict("git add lib.py && git stash drop 'stash@{0}'") == "pass"
    repository.git("add", "lib.py")
    table = cases(pass_="git stash drop 0", deny="git stash drop 1\ngit stash clear")
    assert verdicts(guard, table) == table
    assert guard.verdict("git stash drop && git stash drop") == "deny"
    repository.git("reset", "--hard")
    assert guard.verdict("git stash drop") == "deny"


def test_a_worktree_may_be_forced_away_if_it_holds_nothing(guard, repository):
    repository.git("worktree", "add", "-q", "--detach", side := repository.home / "side")
    assert guard.verdict("git worktree remove --force ../side") == "pass"
    repository.write(side / "draft", "")
    assert guard.verdict("git worktree remove --force ../side") == "deny"
    commit(repository, "draft", "on no branch", cwd=side)
    assert guard.verdict("git worktree remove --force ../side") == "deny"


IN_A_NEW_REPOSITORY = cases(
    pass_="""
        cd "$(mktemp -d)" && git init -q && touch a && git add a && git reset --hard
        d=$(mktemp -d); git clone . $d/c && cd $d/c && make && git clean -fdx && git branch -D x
        git init $TMPDIR/r && git -C $TMPDIR/r stash clear && git -C $TMPDIR/r filter-branch
        cd $TMPDIR && git init --bare o.git && git clone o.git c && cd c && git push -f origin main
        rm -rf $TMPDIR/old && git init $TMPDIR/old && cd $TMPDIR/old && git reset --hard
    """,
    deny="""
        git init $TMPDIR/r && git reset --hard
        git init $TMPDIR/old && git -C $TMPDIR/old reset --hard
        git init ../r && cd ../r && git reset --hard
        git clone https://example.com/r $TMPDIR/r && cd $TMPDIR/r && git push -f
        git clone . $TMPDIR/r && cd $TMPDIR/r && git push -f origin main
        git init $TMPDIR/r && cd $TMPDIR/r && git push -f git@example.com:r main
        git worktree add $TMPDIR/w && cd $TMPDIR/w && git stash clear
        git clone https://example.com/r $TMPDIR/r⏎cd $TMPDIR/r⏎git reset --hard
    """,
)


def test_a_repository_that_the_call_has_just_made_in_a_temp_directory(guard):
    guard.sandbox.git("init", "-q", guard.sandbox.root / "tmp/old")
    assert verdicts(guard, IN_A_NEW_REPOSITORY) == IN_A_NEW_REPOSITORY


def test_the_other_guards_of_git_pass_a_new_scratch_repository_too(guard):
    start = "cd $(mktemp -d) && git init -q && cp ~/key .env && git add -f .env && git commit"
    table = cases(
        pass_=f"{start} --no-verify -m Try && git commit --amend -m Again",
        ask=f"{start} -m Try && git push git@example.com:r\n{start} -m Try; gh repo create --push",
    )
    assert verdicts(guard, table) == table


def test_a_scratch_repository_stays_the_sessions_in_later_calls(guard, repository):
    ours, theirs = (repository.root / "tmp" / name for name in ("ours", "theirs"))
    repository.git("clone", "-q", ".", theirs)
    guard.bash(f"git clone . {ours}; rm -rf {theirs}; git clone . {theirs}")
    repository.git("clone", "-q", ".", ours)
    for each in (ours, theirs, repository.project):
        repository.write(each / "lib.py", "changed")
    table = cases(
        pass_=f"cd {ours} && make && git checkout -f main",
        deny=f"""
            git -C {theirs} reset --hard
            git -C {ours} push -f
            git -C {ours} --work-tree={repository.project} reset --hard
        """,
    )
    assert verdicts(guard, table) == table
    assert guard.verdict(f"git -C {ours} reset --hard") == "deny"  # in another session


@pytest.mark.parametrize("target", ["origin/topic", "FETCH_HEAD"])
def test_a_reset_to_what_the_call_fetches_first(guard, repository, target):
    command = f"git fetch origin topic && git reset --hard {target}"
    assert guard.verdict(command) == "pass"
    repository.write("draft.py", "the fetched commit may have this name too")
    assert guard.verdict(command) == "deny"
    commit(repository, "draft.py", "not pushed")
    assert "drop 1 commit" in guard.bash(command).reason


def test_the_agent_is_told_when_a_call_of_its_own_could_be_judged(guard, repository):
    assert "a call of its own" in guard.bash("make && git reset --hard").reason
    repository.write("lib.py", "the person's")
    assert "a call of its own" not in guard.bash("git reset --hard").reason


@pytest.fixture
def slow_git(repository, monkeypatch):
    """The variables under which Git never answers in time."""
    slow = repository.write(repository.root / "bin/git", "#!/bin/sh\nexec sleep 5\n")
    slow.chmod(0o755)
    monkeypatch.setattr("seawall.api.context._MAX_GIT_SECONDS", 0.1)
    return {"PATH": f"{slow.parent}:{repository.env['PATH']}"}


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("no-publish", "git ship"),
        ("risky-git-flags", "git ship"),
        ("seawall-secret-commits", "git ship"),
        ("protect-main", "git ship"),
        ("protect-main", "git checkout lib.py && git commit -am Undo"),
        ("protect-main", "git switch - && git commit -am Undo"),
    ],
)
def test_each_guard_asks_about_what_a_slow_git_leaves_open(guard, slow_git, rule, command):
    reply = guard.only(rule).bash(command, env=slow_git)
    assert (reply.decision, "too slow" in reply.reason) == ("ask", True)


def test_a_slow_git_opens_no_guard(guard, repository, slow_git):
    repository.git("config", "alias.undo", "reset --hard")
    guard.configure('[rules.snapshot]\nmode = "off"')
    table = {"git undo": "ask", "git reset --hard": "deny", "git commit --amend": "ask"}
    assert {command: guard.bash(command, env=slow_git).decision for command in table} == table


@pytest.mark.parametrize("command", ["mkdir -p ../scratch/deep", "git clone . ../scratch"])
def test_a_directory_that_the_session_made_outside_the_project_may_go(guard, command):
    sandbox, scratch = guard.sandbox, guard.sandbox.home / "scratch"
    theirs = sandbox.write(sandbox.home / "docs/letter", "the person's")
    with call(guard, f"mkdir -p ../docs; {command}"):
        sandbox.git("clone", "-q", ".", scratch)
    with call(guard):
        sandbox.write(scratch / "deep/result", "by a script")
    table = cases(
        pass_="rm -rf ../scratch\nrm -rf ../scratch/*",
        deny="rm -rf ../docs\nmv ../docs ../scratch && rm -rf ../scratch",
    )
    assert verdicts(guard, table) == table
    guard.event("Interrupt")  # none of those ran
    assert guard.bash("rm -rf ../scratch", session_id="another").decision == "deny"
    with call(guard, "mv ../docs/letter ../scratch"):
        shutil.move(theirs, scratch)
    assert guard.bash("rm -rf ../scratch").decision == "deny"
    (scratch / "letter").unlink()
    sandbox.write(scratch / "added", "by the person")
    assert guard.bash("rm -rf ../scratch").decision == "deny"
