import os

import pytest

from seawall.system.jobs import OUTPUT_LIMIT, run_shell
from seawall.system.threads import in_parallel


def shell(command, directory):
    return run_shell(command, cwd=str(directory), env={"PATH": os.defpath}, seconds=30)


def test_a_command_that_leaves_a_server_running_still_ends(tmp_path):
    done = shell("sleep 60 & echo started; cat; exit 3", tmp_path)
    assert (done.status, done.stdout) == (3, b"started\n")


def test_only_the_end_of_long_output_is_kept(tmp_path):
    output = shell("seq 100000", tmp_path).stdout
    assert len(output) == OUTPUT_LIMIT
    assert output.endswith(b"\n100000\n")


def test_results_keep_their_order_and_an_error_stops_no_other_item():
    assert in_parallel(str, range(50)) == [str(number) for number in range(50)]
    done = []
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: done.append(1 // number), [0, 1, 1], workers=1)
    assert done == [1, 1]
