"""Spreading work over the machine's cores.

multiprocessing.Pool has a thread that spins while a result is on its way, and it waits for ever
for a worker that was killed. ProcessPoolExecutor's workers outlive a parent that was killed.
"""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from seawall.core.errors import SeawallError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 4  # each costs memory


def in_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """The results, in order. It forks, so call it only from a process with a single thread."""
    number = min(len(items), workers())
    if number < 2:
        yield from map(work, items)
        return
    from multiprocessing import get_context

    forking = get_context("fork")
    pipes: list[Connection] = []
    with ExitStack() as cleanup:
        for _ in range(number):
            ours, theirs = forking.Pipe()
            pipes.append(cleanup.enter_context(ours))
            with theirs:
                worker = forking.Process(
                    target=_serve, args=(lambda n: work(items[n]), theirs, pipes), daemon=True
                )
                worker.start()
            cleanup.callback(worker.join)
            cleanup.callback(worker.kill)
        for result in _results(pipes, len(items)):
            if isinstance(result, Exception):
                raise result
            yield result


def workers() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(_MAX_WORKERS, len(affinity(0)) if affinity else os.cpu_count() or 1)


def _results(pipes: "list[Connection]", total: int) -> Iterator[Any]:
    from multiprocessing.connection import wait

    tasks = iter(range(total))
    busy: dict[Any, int] = {}
    done: dict[int, Any] = {}

    def employ(pipe: Any) -> None:
        if (task := next(tasks, None)) is not None:
            busy[pipe] = task
            pipe.send(task)

    try:
        for pipe in pipes:
            employ(pipe)
        for wanted in range(total):
            while wanted not in done:
                ready: Any = wait(busy)[0]
                done[busy.pop(ready)] = ready.recv()
                employ(ready)
            yield done.pop(wanted)
    except (EOFError, OSError) as error:
        raise SeawallError("A worker process was killed, perhaps for want of memory.") from error


def _serve(do: Callable[[int], Any], pipe: "Connection", parents: "list[Connection]") -> None:
    for end in parents:  # so that the parent's death closes our pipe
        end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    gc.freeze()  # or each collection would go through, and so copy, all that was inherited
    gc.set_threshold(50_000)  # the work makes much garbage, and few cycles
    with suppress(EOFError, OSError):
        while True:
            task = pipe.recv()
            try:
                result = do(task)
            except Exception as error:
                result = error
            pipe.send(result)
