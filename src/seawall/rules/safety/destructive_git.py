import os
import re
from collections.abc import Callable, Iterator

from seawall.api import Context, Finding, Mode, Rule, Tool, objection, question
from seawall.core.events import PreToolUse
from seawall.core.text import count, quote, set_of, some_of
from seawall.git.repository import Git
from seawall.shell.commands import Word
from seawall.shell.git import GitCall, read_git

Ctx = Context[PreToolUse]

_LIST_FILES = set_of("diff ls-files status")
_BRANCH_PREFIXES = set_of("feature feat fix bugfix hotfix chore release origin dependabot renovate")
_STASH = "To set the changes aside and still be able to get them back: `git stash push -u`."
_LEASE = "Use `git push --force-with-lease`, which refuses if others have pushed meanwhile."


class DestructiveGit(Rule):
    """Stops Git commands that throw work away.

    These are a hard reset; a `checkout`, `restore` or `switch` that discards changes; `clean`;
    a force push; `stash drop` and `stash clear`; `branch -D`; `worktree remove --force`;
    expiring the reflog; and the plumbing that does the same. Deleting a remote branch and
    rewriting all history ask. Dry runs and `--force-with-lease` pass, and aliases are followed.

    Why: uncommitted changes are in no commit, so nothing brings them back. The command alone
    decides; the state of the tree only goes into the message.

    Example: `git reset --hard origin/main`

    Instead: `git stash push -u`, then `git reset --keep origin/main`.
    """

    id = "destructive-git"
    events = (PreToolUse,)
    tools = (Tool.SHELL,)
    mode = Mode.ENFORCE
    order = 10

    def check(self, ctx: Ctx) -> Iterator[Finding]:
        for call in ctx.git_calls:
            judge = _JUDGES.get(call.subcommand)
            if judge and not call.is_dry_run and (finding := judge(call, ctx)):
                yield finding


def _would(call: GitCall, harm: str) -> str:
    return f"{quote(call.command.source)} would {harm}."


def _is_forced(call: GitCall) -> bool:
    return call.arguments.has("-f") or call.arguments.has_prefix_of("--force")


def _own_checkout(call: GitCall, ctx: Ctx) -> Git | None:
    """Looking at files runs the filters of a repository, so only the project's own is asked."""
    git, own = ctx.git(call), ctx.project.repository
    return git if git and own and git.repository.common_dir == own.common_dir else None


def _discards(call: GitCall, ctx: Ctx, paths: list[str], instead: str = _STASH) -> Finding:
    git = _own_checkout(call, ctx)
    changed = git.changed_files(*(os.path.join(call.directory, p) for p in paths)) if git else []
    loss = f" to {count(len(changed), 'file')} ({some_of(changed)})" if changed else ""
    return objection(_would(call, f"discard uncommitted changes{loss}"), instead)


def _reset(call: GitCall, ctx: Ctx) -> Finding | None:
    if not call.arguments.has_prefix_of("--hard"):
        return None
    return _discards(call, ctx, [], f"{_STASH} To move the branch: `git reset --keep COMMIT`.")


def _checkout(call: GitCall, ctx: Ctx) -> Finding | None:
    arguments = call.arguments
    if _is_forced(call) or arguments.has("--pathspec-from-file"):
        return _discards(call, ctx, [])
    if arguments.has("-b", "-B", "--orphan", "-p", "--patch") or _resolves_conflict(call, ctx):
        return None
    paths = arguments.operands[arguments.separator or 0 :]
    if arguments.separator is None and paths and not _is_path(paths[0], call, ctx):
        del paths[0]
    return _discards(call, ctx, [*paths]) if paths else None


def _resolves_conflict(call: GitCall, ctx: Ctx) -> bool:
    """Both sides of a conflict are in commits. Without one, `--ours .` discards as usual."""
    if not call.arguments.has("--ours", "--theirs"):
        return False
    paths = (os.path.join(call.directory, name) for name in call.arguments.operands)
    if not any(path.endswith(("/.", "*", ":/")) or os.path.isdir(path) for path in paths):
        return True
    git = ctx.git(call)
    return bool(git and git.has_conflicts())


def _is_path(name: Word, call: GitCall, ctx: Ctx) -> bool:
    """`git checkout NAME` switches if NAME is a branch, and otherwise discards."""
    if re.search(r"^[./:]|/$|/\.|[*? ]", name) and "@{" not in name:  # no branch is named so
        return True
    if any(git.subcommand in _LIST_FILES for c in name.upstream() if (git := read_git(c))):
        return True
    looks_like_file = re.search(r"(?<![\d.])\.[A-Za-z]\w{0,5}$", name) and (
        name.partition("/")[0] not in _BRANCH_PREFIXES
    )
    if not looks_like_file and not os.path.lexists(os.path.join(call.directory, name)):
        return False
    checkout = ctx.git(call)
    return not (checkout and checkout.is_revision(name))


def _restore(call: GitCall, ctx: Ctx) -> Finding | None:
    arguments = call.arguments
    is_staged = arguments.has("-S") or arguments.has_prefix_of("--staged")
    if is_staged and not (arguments.has("-W") or arguments.has_prefix_of("--worktree", 3)):
        return None
    if arguments.has("-p", "--patch") or _resolves_conflict(call, ctx):
        return None
    return _discards(call, ctx, [*arguments.operands])


def _when_forced(call: GitCall, ctx: Ctx) -> Finding | None:
    discards = _is_forced(call) or call.arguments.has_prefix_of("--discard-changes", 5)
    return _discards(call, ctx, []) if discards else None


def _rm(call: GitCall, ctx: Ctx) -> Finding | None:
    takes_all = {".", "*", ":/"}.intersection(call.arguments.operands)
    return _when_forced(call, ctx) if takes_all and not call.arguments.has("--cached") else None


def _submodule(call: GitCall, ctx: Ctx) -> Finding | None:
    return _when_forced(call, ctx) if call.action == "deinit" else None


def _read_tree(call: GitCall, ctx: Ctx) -> Finding | None:
    discards = call.arguments.has("--reset") and call.arguments.has("-u")
    return _discards(call, ctx, []) if discards else None


def _clean(call: GitCall, ctx: Ctx) -> Finding | None:
    if not _is_forced(call) and "clean.requireforce" not in call.settings:
        return None
    git = _own_checkout(call, ctx)
    paths = (os.path.join(call.directory, path) for path in call.arguments.operands or (".",))
    untracked = git.untracked_files(*paths) if git and not call.arguments.has("-X") else []
    kind = "untracked or ignored" if call.arguments.has("-x", "-X") else "untracked"
    loss = f" ({some_of(untracked)})" if untracked else ""
    return objection(
        _would(call, f"delete {kind} files, of which Git has no copy{loss}"),
        "List them with `git clean -nd`, then remove by name those that you made.",
    )


def _push(call: GitCall, _: Ctx) -> Finding | None:
    refspecs = call.arguments.operands[1:]
    has_plus = any(refspec.startswith("+") for refspec in refspecs)
    if _is_forced(call) or call.arguments.has("--mirror") or has_plus:
        return objection(_would(call, "overwrite the remote's commits, whoever made them"), _LEASE)
    deletes = any(refspec.startswith(":") and refspec != ":" for refspec in refspecs)
    if deletes or call.arguments.has("-d", "--delete", "--prune"):
        return question(_would(call, "delete from the remote"), "Leave that to the user.")
    return None


def _stash(call: GitCall, _: Ctx) -> Finding | None:
    if call.words[:1] not in (("drop",), ("clear",)):
        return None
    return objection(
        _would(call, "delete stashed work"),
        "A stash does no harm where it is; `git stash pop` removes it once it has been applied.",
    )


def _branch(call: GitCall, _: Ctx) -> Finding | None:
    deletes = call.arguments.has("-d") or call.arguments.has_prefix_of("--delete")
    if not call.arguments.has("-D") and not (deletes and _is_forced(call)):
        return None
    return objection(
        _would(call, "delete a branch even if its commits are merged nowhere"),
        "Use `git branch -d NAME`, which refuses in that case.",
    )


def _update_ref(call: GitCall, _: Ctx) -> Finding | None:
    is_work = call.action.startswith(("refs/heads/", "refs/stash", "HEAD"))
    if not (call.arguments.has("-d") and is_work):
        return None
    return objection(_would(call, "delete a branch and its reflog"), "Use `git branch -d NAME`.")


def _worktree(call: GitCall, _: Ctx) -> Finding | None:
    if call.action != "remove" or not _is_forced(call):
        return None
    return objection(
        _would(call, "delete a worktree along with its uncommitted work"),
        "Commit what is in it, then use `git worktree remove PATH`.",
    )


def _reflog(call: GitCall, _: Ctx) -> Finding | None:
    if call.action not in ("expire", "delete", "drop"):
        return None
    return objection(
        _would(call, "erase the record by which lost commits are found again"),
        "Old entries expire by themselves, at a plain `git gc`.",
    )


def _rewrites_history(call: GitCall, _: Ctx) -> Finding | None:
    if call.arguments.has("--analyze"):
        return None
    return question(_would(call, "rewrite the whole history"), "Leave that to the user.")


_JUDGES: dict[str, Callable[[GitCall, Ctx], Finding | None]] = {
    "reset": _reset,
    "checkout": _checkout,
    "restore": _restore,
    "switch": _when_forced,
    "checkout-index": _when_forced,
    "rm": _rm,
    "submodule": _submodule,
    "read-tree": _read_tree,
    "clean": _clean,
    "push": _push,
    "stash": _stash,
    "branch": _branch,
    "update-ref": _update_ref,
    "worktree": _worktree,
    "reflog": _reflog,
    "filter-branch": _rewrites_history,
    "filter-repo": _rewrites_history,
}
