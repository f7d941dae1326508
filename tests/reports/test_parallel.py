"""Work in several processes."""

import os
from multiprocessing import active_children

import pytest

from seawall.core.errors import SeawallError
from seawall.reports import parallel

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture(autouse=True)
def _three_workers(monkeypatch):
    monkeypatch.setattr(parallel, "workers", lambda: 3)
    yield
    assert active_children() == []


def test_results_come_in_order_from_other_processes():
    numbers, pids = zip(*parallel.in_processes(lambda n: (n, os.getpid()), range(20)), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(pids) - {os.getpid()}) == 3


def test_a_workers_error_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(parallel.in_processes(lambda n: 1 / n, [1, 2, 0, 3]))


def test_a_worker_that_dies_is_not_waited_for():
    with pytest.raises(SeawallError, match="was killed"):
        list(parallel.in_processes(lambda n: n or os._exit(1), [1, 0, 2]))
