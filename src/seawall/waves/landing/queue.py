"""A merge queue: finding, by bisection, the branches that pass together."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_Failure = TypeVar("_Failure")


class MergeQueue(Generic[_Item, _Failure]):
    """`attempt` gives None for items that pass together, and is asked once about each set.

    Of two items that exclude each other, the earlier is accepted.
    """

    def __init__(
        self, items: Sequence[_Item], attempt: Callable[[list[_Item]], _Failure | None]
    ) -> None:
        self._items = items
        self._attempt = attempt
        self._failed: dict[frozenset[int], _Failure] = {}
        self._accepted: list[int] = []
        self._rejected: dict[int, _Failure] = {}

    def run(self) -> tuple[list[_Item], list[tuple[_Item, _Failure]]]:
        """Those that pass together, and each other one with its failure."""
        self._bisect(list(range(len(self._items))))
        while any(map(self._retry, list(self._rejected))):
            pass
        rejected = [(self._items[index], self._rejected[index]) for index in sorted(self._rejected)]
        return [self._items[index] for index in self._accepted], rejected

    def _bisect(self, batch: list[int]) -> None:
        if not batch or (failure := self._add(batch)) is None:
            return
        if len(batch) == 1:
            self._rejected[batch[0]] = failure
        else:
            self._bisect(batch[: len(batch) // 2])
            self._bisect(batch[len(batch) // 2 :])

    def _retry(self, index: int) -> bool:
        """Whether it passes now. It may have needed something that was accepted after it."""
        if frozenset([*self._accepted, index]) not in self._failed:
            del self._rejected[index]
            self._bisect([index])
        return index not in self._rejected

    def _add(self, batch: list[int]) -> _Failure | None:
        trial = self._accepted + batch
        if (key := frozenset(trial)) not in self._failed:
            if (failure := self._attempt([self._items[index] for index in trial])) is None:
                self._accepted = trial
                return None
            self._failed[key] = failure
        return self._failed[key]
