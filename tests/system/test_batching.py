import threading

import pytest

from seawall.core.errors import SeawallError
from seawall.system.batching import Batches
from seawall.system.threads import in_parallel
from tests.support import wait_until


class Counter:
    """Holds the first batch until `others` are waiting behind it."""

    def __init__(self, others, refusal=SeawallError):
        self.batches = Batches(self._work)
        self.served = []
        self._others = others
        self._refusal = refusal
        self._is_open = threading.Event()

    def ask(self, item):
        if item != "first":
            self._is_open.wait()
        try:
            self.batches.do(item)
        except self._refusal as error:
            return str(error)
        return "served" if any(item in batch for batch in self.served) else "passed over"

    def ask_all(self):
        items = ["first", *self._others]
        return in_parallel(self.ask, items, len(items))[1:]

    def _work(self, items):
        if items == ["first"]:
            self._is_open.set()
            wait_until(lambda: len(self.batches._waiting) == len(self._others))
        if "bad" in items:
            raise self._refusal(f"refused {len(items)}")
        self.served.append(sorted(items))


def test_what_waits_is_done_together_and_before_anyone_returns():
    counter = Counter(["a", "b", "b"])
    assert counter.ask_all() == ["served"] * 3
    assert counter.served == [["first"], ["a", "b", "b"]]


def test_a_batch_has_a_largest_size():
    counter = Counter([str(number) for number in range(130)])
    assert set(counter.ask_all()) == {"served"}
    assert [len(batch) for batch in counter.served] == [1, 100, 30]


def test_an_error_goes_only_to_whoever_caused_it():
    assert Counter(["a", "bad", "c"]).ask_all() == ["served", "refused 1", "served"]


@pytest.mark.parametrize("attempt", range(5))
def test_an_unforeseen_error_leaves_nobody_thinking_that_they_were_served(attempt):
    answers = Counter(["a", "bad", "c"], RuntimeError).ask_all()
    assert "passed over" not in answers
    assert answers[1].startswith("refused")
