import pytest

from tests.support import BY_COMMAND, cases

COMMANDS = cases(
    deny=r"""
    git reset --har
    git -c core.pager=cat --no-pager reset --hard HEAD~3
    Git reset --hard
    \git reset "--hard"
    g"i"t reset --'hard'
    $(which git) reset --hard
    MODE=--hard; git reset $MODE
    cmd="git reset --hard"; $cmd
    cmd=(git reset --hard); "${cmd[@]}"
    eval "git reset --hard"
    echo 'git reset --hard' | bash
    printf '%s\n' 'git status' 'git clean -fd' | sh
    bash <(echo git reset --hard)
    bash -euo pipefail -c 'git reset --hard'
    bash -c 'git "$@"' _ reset --hard
    cat > x.sh <<'EOF'⏎git reset --hard⏎EOF⏎bash x.sh
    cat > x.sh <<'EOF'⏎#!/bin/sh⏎git reset --hard⏎EOF⏎chmod +x x.sh && ./x.sh
    undo() { git reset --hard; }; make || undo
    run() { "$@"; }; run git clean -fd
    trap 'git checkout -- .' EXIT; make
    cat <<EOF⏎$(git reset --hard)⏎EOF
    : ${x:=$(git stash clear)}
    [[ -n $(git clean -fd) ]]
    case $1 in clean) git clean -fdx;; esac
    while read b; do git branch -D "$b"; done < branches.txt
    git branch --merged | xargs -n 1 git branch --delete --force
    git submodule foreach --recursive git reset --hard
    git submodule foreach 'git clean -fd'
    git -c alias.undo='reset --hard' undo
    ssh deploy@host 'cd app && git reset --hard'
    flock /tmp/lock git reset --hard
    flock /tmp/lock -c 'git reset --hard'
    env -i PATH=/usr/bin git reset --hard
    sudo -E -u me -- git clean -ffd
    time git clean -fX
    watch -n 5 git reset --hard
    conda run -n dev git reset --hard
    pnpm --dir web exec git checkout .
    git checkout app.py
    git checkout src/gone.py
    git checkout main app.py
    git checkout HEAD~1 -- app.py
    git checkout '*.py'
    git checkout -f
    git checkout --ours .
    git restore --theirs -- .
    git checkout $(git diff --name-only)
    git ls-files -m | while read f; do git checkout "$f"; done
    ssh-agent bash -c 'git push -f'
    nix develop .#ci -c git reset --hard
    nix-shell --run 'git reset --hard'
    git checkout --force main
    git switch --discard-changes main
    git restore --source=HEAD~2 app.py
    git restore --staged --worktree app.py
    git restore -SW .
    git diff --name-only | xargs git checkout --
    git push origin +main
    git push --mirror backup
    git push --force-with-lease --force
    git stash drop -q stash@{2}
    git worktree remove --force ../wip
    git reflog expire --expire=now --all
    git update-ref -d refs/heads/topic
    git read-tree --reset -u HEAD
    git checkout-index -f -a
    git rm -rf .
    git reset --hard; echo "never closed
    """,
    ask="""
    git push origin --delete topic
    git push origin :topic
    git filter-branch --tree-filter 'true' HEAD
    """,
    pass_=r"""
    git reset --keep HEAD~1
    git reset --mixed HEAD~1
    git reset -- --hard
    git clean -n
    git clean -fdn
    git clean --dry-run -fdx
    git clean -e -f
    git push --force-with-lease=main:abc origin main
    git push --force-with-lease --force-if-includes
    git push -n --force
    git push -o -f origin main
    git push origin feature/c++
    git checkout -
    git checkout main --
    git checkout v1.2.3
    git checkout feature/upgrade-next.js
    git checkout $(git rev-parse HEAD~1)
    git checkout release/2.x
    git checkout origin/main
    git checkout -b topic origin/main
    git checkout -B topic
    git checkout --track origin/topic
    git checkout --theirs app.py
    git checkout HEAD~2
    git checkout "$BRANCH"
    git switch -c force
    git branch -d topic
    git branch -m old new
    git branch --contains -D
    git stash pop
    git stash -m drop
    git stash save drop
    git worktree remove ../done
    git worktree add -f ../w main
    git reflog -10
    git rm -r --cached .
    git rm -f old.py
    git help reset --hard
    git clean -h
    command -v git clean -f
    bash -n -c 'git reset --hard'
    undo() { git reset --hard; }
    alias undo='git reset --hard'
    cat > x.sh <<'EOF'⏎git reset --hard⏎EOF⏎bash -n x.sh
    cat > x.py <<'EOF'⏎#!/usr/bin/env python3⏎git reset --hard⏎EOF⏎./x.py
    git commit -m "$(cat <<'EOF'⏎Explain `git reset --hard` (it's bad)⏎EOF⏎)"
    echo "\$(git reset --hard)" \`git clean -f\`
    echo git reset --hard | xargs echo
    ls # ; git reset --hard
    """,
)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS)
def test_commands(shared_guard, command, verdict):
    shared_guard.configure(BY_COMMAND)
    assert shared_guard.verdict(command) == verdict


def test_a_branch_named_like_a_file_can_be_checked_out(guard, sandbox):
    guard.configure(BY_COMMAND)
    sandbox.git("branch", "upgrade-next.js")
    sandbox.git("update-ref", "refs/remotes/origin/vue.js", "HEAD")
    sandbox.write("docs/index.md", "")
    assert guard.verdict("git checkout upgrade-next.js") == "pass"
    assert guard.verdict("git checkout vue.js") == "pass"
    assert guard.verdict("git checkout docs") == "deny"
    sandbox.git("branch", "docs")
    assert guard.verdict("git checkout docs") == "pass"


def test_the_users_aliases_are_followed(guard, sandbox):
    sandbox.write("app.py", "changed")
    sandbox.git("config", "alias.co", "checkout")
    sandbox.git("config", "alias.nuke", "!git stash -u && git stash drop")
    sandbox.git("config", "alias.loop", "loop")
    assert guard.verdict("git co -- app.py") == "deny"
    assert guard.verdict("git co main") == "pass"
    assert guard.verdict("git nuke") == "deny"
    assert guard.verdict("git loop") == "ask"


def test_another_repositorys_filters_are_not_run(guard, sandbox):
    other = sandbox.home / "other"
    sandbox.git("clone", "--quiet", ".", other)
    sandbox.git("config", "filter.x.clean", "touch ran; cat", cwd=other)
    sandbox.write(other / ".gitattributes", "* filter=x\n")
    sandbox.write(other / "app.py", "print('HELLO')\n")
    assert guard.verdict("git -C ../other reset --hard") == "deny"
    assert not (other / "ran").exists()


def test_taking_one_side_of_every_conflict_passes_during_a_merge(guard, sandbox):
    for branch in ("a", "b"):
        sandbox.git("switch", "--quiet", "-c", branch, "main")
        sandbox.write("app.py", branch)
        sandbox.git("commit", "--quiet", "-am", branch)
    assert sandbox.run("git", "merge", "a").returncode == 1
    assert guard.verdict("git checkout --theirs .") == "pass"
