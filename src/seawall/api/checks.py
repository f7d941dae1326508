"""Running a project's own checks, and remembering how its tests last ended."""

import os
import re
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from seawall.api.context import Context
from seawall.core.events import ResultEvent
from seawall.core.text import printable, quote, shorten
from seawall.git.repository import Git
from seawall.store.redaction import redact
from seawall.system.files import short_hash, stamp
from seawall.system.paths import real
from seawall.system.process import Completed

if TYPE_CHECKING:
    from seawall.shell.sequence import Sighting

NO_TEST_COMMAND = "a test command (`[commands] test`, or a `Test:` line in CLAUDE.md)"

_NOT_STARTED = (126, 127)  # what a shell gives for a program that it cannot run
_GIT_SECONDS = 20
_FIELDS_BEFORE_PATH = {"?": 1, "1": 8, "u": 10}  # in each kind of line of `git status`
_LINE_LIMIT = 180
_OUTPUT_LIMIT = 100_000


def run_check(ctx: Context[Any], rule: str, command: str, seconds: float) -> Completed | None:
    """Run a command, with its two streams as one, in the order in which it wrote them."""
    return ctx.run(rule, f"exec 2>&1; {command}", seconds)


def could_not_start(done: Completed) -> bool:
    return done.status in _NOT_STARTED


def turn(ctx: Context[Any], seconds: float) -> ExitStack:
    """For a gate: the worktree's turn. After so many seconds it goes ahead without."""
    from seawall.api.jobs.orders import turn_path
    from seawall.system.locks import try_lock

    held, deadline = ExitStack(), time.monotonic() + seconds
    while (lock := try_lock(turn_path(ctx.dirs, ctx.project))) is None:
        if time.monotonic() > deadline:
            return held
        time.sleep(0.05)
    held.callback(os.close, lock)
    return held


def tree_state(ctx: Context[Any]) -> str:
    """A text that changes when the commit or a file that is not ignored does. Empty if unknown."""
    if (repository := ctx.project.repository) is None:
        return ""
    git = Git(repository, ctx.env, time.perf_counter() + _GIT_SECONDS)
    status = git.ask("status", "--porcelain=v2", "--branch", "-z", "--no-renames", "-uall")
    entries = (entry for entry in status.split("\0") if entry[:1] in _FIELDS_BEFORE_PATH)
    paths = [entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1] for entry in entries]
    stamps = [stamp(f"{repository.root}/{path}") for path in paths]
    return short_hash(f"{status} {stamps}") if status else ""


def describe_failure(command: str, done: Completed, lines: int) -> str:
    """How it ended, and the first lines of its output or, for a negative number, the last."""
    ending = "ran out of time" if done.status is None else f"failed (exit {done.status})"
    command, every = redact(command, 200), done.output.splitlines()
    shown = every[:lines] if lines > 0 else every[lines:]
    text = "\n".join(map(_plain, redact("\n".join(shown), _OUTPUT_LIMIT).split("\n")))
    if len(every) > len(shown):
        text = f"{text}\n…" if lines > 0 else f"…\n{text}"
    return f"{quote(command)} {ending}:\n{text}\n" if text else f"{quote(command)} {ending}."


def _plain(line: str) -> str:
    return printable(shorten(re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", line).expandtabs(4), _LINE_LIMIT))


def run_tests(ctx: Context[Any], rule: str, seconds: float) -> Completed | None:
    from seawall.api.lessons import note_test_run

    began = time.time()
    done = run_check(ctx, rule, ctx.settings.commands.test, seconds)
    if done and done.status is not None and not could_not_start(done):
        record_tests(ctx, ctx.project.root, began, passed=done.status == 0)
        note_test_run(ctx, ctx.settings.commands.test, done.status == 0, done.output)
    return done


def own_test_run(ctx: Context[Any]) -> "tuple[str, Sighting | None]":
    """Where, and how, the agent's call runs the whole test command."""
    wanted = ctx.settings.commands.test
    if not all(word.strip("'\"") in ctx.tool.command for word in wanted.split()[:1]):
        return "", None
    from seawall.shell.sequence import find_within

    run = find_within(wanted, ctx.tool.command)
    places = {each.cwd for each in ctx.commands if run and run.source in ("", each.source)}
    return (real(places.pop()), run) if len(places) == 1 else ("", None)


def record_own_tests(ctx: Context[Any], event: ResultEvent) -> None:
    if event.exit_status is None or event.exit_status in _NOT_STARTED:
        return
    directory, run = own_test_run(ctx)
    passed = event.exit_status == 0
    if run and (run.passed_if_all_did if passed else run.failed_if_all_did):
        record_tests(ctx, directory, time.time() - event.duration_ms / 1000, passed=passed)


def record_tests(ctx: Context[Any], root: str, began: float, *, passed: bool) -> None:
    """Of two runs that overlap, the one that began later has seen the newer code."""
    run = {"began": began, "ended": time.time(), "passed": passed}
    ctx.worktree_state("tests", root).update(
        _key(ctx), lambda last: last if last and last["began"] > began else run
    )


def seconds_since_tests_failed(ctx: Context[Any], root: str) -> float | None:
    """None unless the latest run of the test command in this worktree failed."""
    last = ctx.worktree_state("tests", root).get(_key(ctx))
    return time.time() - last["ended"] if last and not last["passed"] else None


def _key(ctx: Context[Any]) -> str:
    return short_hash(ctx.settings.commands.test)  # it may hold a secret
