"""Work that costs much the same for many items as for one, asked for by many threads."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Lock, Semaphore
from typing import Generic, TypeVar

from seawall.core.errors import SeawallError

_Item = TypeVar("_Item")

_LARGEST = 100
_ALONE_AT_ONCE = 4


class Batches(Generic[_Item]):
    """One batch at a time. Whatever is asked for meanwhile makes the next, so nobody idles."""

    def __init__(self, work: Callable[[Sequence[_Item]], None]) -> None:
        self._work = work
        self._waiting: dict[object, _Item] = {}
        self._done: set[object] = set()
        self._turn = Lock()
        self._alone = Semaphore(_ALONE_AT_ONCE)

    def do(self, item: _Item) -> None:
        """If its batch fails it is tried alone, so that any error is its own."""
        ticket = object()
        self._waiting[ticket] = item
        with self._turn:
            while ticket in self._waiting:
                batch = {each: self._waiting.pop(each) for each in list(self._waiting)[:_LARGEST]}
                if list(batch) == [ticket]:
                    self._work([item])
                    return
                with suppress(SeawallError):
                    self._work(list(batch.values()))
                    self._done.update(batch)
            if ticket in self._done:
                self._done.remove(ticket)
                return
        with self._alone:
            self._work([item])
