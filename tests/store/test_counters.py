import os
from concurrent.futures import ThreadPoolExecutor

from seawall.store.counters import Counters, forget_old_counters


def count(root, event, scope="s"):
    return Counters(str(root), scope, event).update("n", lambda n: n + 1, 0)


def test_parallel_events_lose_no_update(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda n: count(tmp_path / "new", str(n)), range(200))
    assert sorted(counts) == list(range(1, 201))


def test_an_event_counts_once_though_a_batch_of_calls_overtakes_its_second_evaluation(tmp_path):
    assert [count(tmp_path, str(n)) for n in (*range(20), 0)][-2:] == [20, 20]


def test_a_shorter_value_replaces_a_longer(tmp_path):
    for event, value in enumerate(["long " * 50, "x"]):
        Counters(str(tmp_path), "s", str(event)).update("n", lambda _, value=value: value)
    assert Counters(str(tmp_path), "s", "").get("n") == "x"


def test_a_damaged_file_starts_afresh_and_a_newer_one_is_left_alone(tmp_path):
    count(tmp_path, "a")
    (path,) = tmp_path.iterdir()
    path.write_bytes(b'[1, ["a"], \xff')
    assert [count(tmp_path, event) for event in "bc"] == [1, 2]
    path.write_text("[2, 7]")
    assert (count(tmp_path, "d"), path.read_text()) == (1, "[2, 7]")
    assert count(path / "not a directory", "e") == 1


def test_old_counters_are_forgotten(tmp_path):
    count(tmp_path, "a", "old")
    os.utime(next(tmp_path.iterdir()), (0, 0))
    count(tmp_path, "a", "new")
    forget_old_counters(str(tmp_path))
    assert [count(tmp_path, "b", scope) for scope in ("old", "new")] == [1, 2]
