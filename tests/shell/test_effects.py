"""Which commands are known in full. They are data, and are never run."""

import pytest

from seawall.shell.effects import directory_of, is_readable
from seawall.shell.reader import read_script
from tests.support import cases

COMMANDS = cases(
    readable="""
        ls -la && cat app.py | head -5
        /bin/rm -rf build
        sudo timeout 5 cp a b
        bash -c 'git status; git log -3'
        tidy() { rm x; }; tidy
        echo 'rm x' > a.sh; sh a.sh
        find . -name '*.pyc' -exec rm {} +
        sed -i 's/view /new /' a.py
        awk '$3 > 5 {print $1}' data
        git branch -a; git stash list; git remote -v
        gh pr view 3
        node --version
        ssh host ./deploy.sh
    """,
    unreadable="""
        bash tidy.sh
        source .envrc
        ./ls
        pytest -q
        python -m rm x
        uv run pytest
        eval "$(cat script)"
        find . -exec ./fix {} +
        sed -n '/x/w out.txt' a
        sed -f script a
        awk '{print > "out"}' data
        perl -ne 'unlink' list
        sort -uo a a
        sed 's,.*,./tidy.sh,e' a
        uniq a b
        git commit -m work
        git branch -D old
        git diff --output=patch
        gh pr checkout 3
        docker run -v .:/x image rm -r /x
    """,
)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS)
def test_commands(command, verdict):
    commands = read_script(command, "/nonexistent", {}).commands
    assert all(map(is_readable, commands)) == (verdict == "readable")


def test_a_known_name_is_not_known_once_the_script_has_put_another_on_the_path(sandbox):
    sandbox.write("bin/ls", "")
    reading = read_script("export PATH=$PWD/bin:/usr/bin; ls; cat a", str(sandbox.project), {})
    assert [is_readable(each) for each in reading.commands] == [True, False, True]


@pytest.mark.parametrize(
    "command", ["make -C ../lib", "npm --prefix=../lib test", "git -C ../lib gc"]
)
def test_an_option_may_say_where_a_program_works(command):
    assert directory_of(read_script(command, "/code/app", {}).commands[0]) == "/code/lib"
