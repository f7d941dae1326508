"""What the other worktrees of a repository have done to a file."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from seawall.git.repository import Git, Repository, find_repository
from seawall.system.files import peek_text, stamp

_SECONDS = 1.0  # for all peers together
_MAX_REMEMBERED = 5000

_verdicts: dict[tuple[object, ...], bool] = {}  # by the stamps of all that a verdict rests on


def peers_of(own: Repository) -> Iterator[Repository]:
    common = own.common_dir
    if not own.is_main and (main := find_repository(own.main_root)) and main.is_main:
        yield main
    with suppress(OSError):
        for name in sorted(os.listdir(f"{common}/worktrees")):
            git_dir = f"{common}/worktrees/{name}"
            link = peek_text(f"{git_dir}/gitdir").strip() if git_dir != own.git_dir else ""
            if link and os.path.exists(link := os.path.normpath(os.path.join(git_dir, link))):
                yield Repository(os.path.dirname(link), git_dir, common)


def peers_that_changed(
    own: Repository, path: str, env: Mapping[str, str], since: float
) -> Iterator[Git]:
    """Those, in use since that time, whose copy holds a change that this checkout lacks."""
    deadline = time.perf_counter() + _SECONDS
    mine = f"{own.root}/{path}"
    for peer in peers_of(own):
        theirs = f"{peer.root}/{path}"
        marks = [stamp(each) for each in (theirs, *_head_files(peer))]
        if not any(mark and mark[2] > since * 1e9 for mark in marks) or _are_equal(mine, theirs):
            continue
        git, is_new = Git(peer, env, deadline), not os.path.lexists(mine)
        key = (mine, theirs, is_new, *marks, *map(stamp, _head_files(own)))
        verdict = _verdicts.get(key)
        if verdict is None:
            verdict = _has_changed(git, own, path, is_new=is_new)
            if len(_verdicts) > _MAX_REMEMBERED:
                _verdicts.clear()
            if time.perf_counter() < deadline:
                _verdicts[key] = verdict
        if verdict:
            yield git


def _head_files(repository: Repository) -> Iterator[str]:
    """One of these changes whenever HEAD moves."""
    return (f"{repository.git_dir}/{name}" for name in ("HEAD", "logs/HEAD", "reftable"))


def _are_equal(one: str, other: str) -> bool:
    from filecmp import cmp

    try:
        return cmp(one, other, shallow=False)
    except OSError:
        return not (os.path.lexists(one) or os.path.lexists(other))


def _has_changed(peer: Git, own: Repository, path: str, *, is_new: bool) -> bool:
    is_main = own.git_dir == own.common_dir
    head = "main-worktree/HEAD" if is_main else f"worktrees/{os.path.basename(own.git_dir)}/HEAD"
    literal = f":(literal){path}"
    # Not `git diff`, which may write to the index. Counting lines makes it compare the content.
    changed = peer.ask("diff-index", "--numstat", "--merge-base", head, "--", literal)
    return bool(changed or (is_new and peer.untracked_files(literal)))
