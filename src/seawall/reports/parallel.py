"""Spreading work over the machine's cores."""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 4  # each costs memory
_work: list[Callable[[Any], Any]] = []  # in a worker, what it inherited


def in_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """The results, in order. It forks, so call it only from a process with a single thread."""
    number = min(len(items), workers())
    if number < 2:
        yield from map(work, items)
        return
    from multiprocessing import get_context

    try:
        pool = get_context("fork").Pool(number, _inherit, (work,))
    except (OSError, ImportError):  # some sandboxes have no semaphores
        yield from map(work, items)
        return
    with pool:
        yield from pool.imap(_do, items)


def workers() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return min(_MAX_WORKERS, len(affinity(0)) if affinity else os.cpu_count() or 1)


def _inherit(work: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    gc.freeze()  # or each collection would go through, and so copy, all that was inherited
    gc.set_threshold(50_000)  # the work makes much garbage, and few cycles
    _work.append(work)


def _do(item: object) -> Any:
    return _work[0](item)
