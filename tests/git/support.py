"""Checkouts with work in them, and taking and restoring their snapshots."""

import os
import shutil
import stat
from pathlib import Path

from seawall.git.snapshots.catalogue import list_snapshots
from seawall.git.snapshots.restoring import Restorer
from seawall.reports.snapshots import photographer_at

NAMES = ["a b.txt", 'quo"te\\', "new\nline", "-rf", "é.py", "*", ":(top)x"]


def files_in(root):
    """Every byte, mode and link, and the directories' modes."""
    found = {}
    for path in Path(root).rglob("*"):
        name = str(path.relative_to(root))
        if name.split("/")[0] not in (".git", ".claude"):
            mode = path.lstat().st_mode
            content = (
                os.readlink(path) if stat.S_ISLNK(mode) else path.is_file() and path.read_bytes()
            )
            found[name] = (mode, content)
    return found


def make_work(sandbox, root, *, commit=True):
    src = root / "src"
    for name in ("clean.py", "edited.py", "deleted.py"):
        sandbox.write(src / name, f"# {name}\n")
    sandbox.write(root / ".gitattributes", "* text=auto\n*.bat eol=crlf\n")
    sandbox.write(src / "run.bat", b"rem\r\n")
    if commit:
        sandbox.git("add", "src", ".gitattributes", cwd=root)
        sandbox.git("commit", "-qm", "Sources", cwd=root)
    (src / "deleted.py").unlink()
    (src / "clean.py").chmod(0o600)  # which Git does not see
    (src / "uploads/new").mkdir(0o700, parents=True)
    sandbox.write(src / "edited.py", b"mixed\r\nendings\n").chmod(0o755)
    sandbox.write(src / "private/key", bytes(range(256))).chmod(0o600)
    (src / "private").chmod(0o700)
    (src / "link").symlink_to("private/key")
    (src / "dangling").symlink_to("../nowhere")
    for name in NAMES:
        sandbox.write(src / name, name)
    sandbox.write(src / "empty", "")


def snapshots(sandbox, root=None):
    return list_snapshots(photographer_at(str(root or sandbox.project), sandbox.env).git)


def restore(sandbox, *paths, root=None, exact=False, name=""):
    root = root or sandbox.project
    photographer = photographer_at(str(root), sandbox.env)
    restorer = Restorer(photographer, [str(root / path) for path in paths], exact=exact)
    return restorer.restore(restorer.plan(restorer.named(name) if name else restorer.last()))


def prompt(guard, text="go"):
    return guard.event("UserPromptSubmit", prompt=text)


def plain(sandbox):
    make_work(sandbox, sandbox.project)
    return sandbox.project


def unborn(sandbox, *options):
    shutil.rmtree(sandbox.project / ".git")
    sandbox.git("init", "-q", *options)
    make_work(sandbox, sandbox.project, commit=False)
    return sandbox.project


def sha256(sandbox):
    return unborn(sandbox, "--object-format=sha256")


def worktree(sandbox):
    sandbox.git("worktree", "add", "-q", root := sandbox.home / "side")
    make_work(sandbox, root)
    return root


def mid_merge(sandbox):
    sandbox.git("branch", "other")
    for branch in ("other", "main"):
        sandbox.git("switch", "-q", branch)
        sandbox.write("src/both.py", branch)
        sandbox.git("add", ".")
        sandbox.git("commit", "-qm", branch)
    root = plain(sandbox)
    assert "CONFLICT" in sandbox.run("git", "merge", "other").stdout
    return root
