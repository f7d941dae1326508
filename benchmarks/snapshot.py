"""A snapshot of 5,000 files against `git status`, and what the rule costs other commands."""

import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import time

from benchmarks.conditions import SIZE, configure
from benchmarks.hook import report
from seawall.runtime.engine import Engine, Request
from tools.sandbox import Sandbox

ROUNDS = 60
FILES = 5000 * SIZE
HARMLESS = "cd src && npm test -- --runInBand 2>&1 | tail -20"


def fill(sandbox):
    """A committed tree, with twenty files modified and twenty untracked."""
    text = random.Random(0)
    paths = [f"src/p{n % 25}/m{n % 250}/f{n}.py" for n in range(FILES)]
    for path in paths:
        sandbox.write(path, text.randbytes(1000).hex())
    time.sleep(1.1)  # Git reads every file that is as young as its index
    sandbox.git("add", ".")
    sandbox.git("commit", "--quiet", "-m", "Fill")
    sandbox.git("gc", "--quiet")
    for path in paths[:20]:
        sandbox.write(path, text.randbytes(1000).hex())
        sandbox.write(f"{path}.new", text.randbytes(1000).hex())


def timed(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def measure(sandbox):
    """Whole events in the engine that the resident runs."""
    engine = Engine(sandbox.dirs)
    calls = itertools.count()

    def event(command):
        command += f" # {next(calls)}"  # or it would be a loop
        payload = json.dumps(sandbox.call("Bash", command=command)).encode()
        reply = engine.answer(Request(os.urandom(8).hex(), (), sandbox.env, "/", payload)).reply
        assert not reply, reply

    times = {name: [] for name in ("status", "changed", "unchanged", "staged", "harmless")}
    for turn in range(ROUNDS):
        times["status"].append(timed(lambda: sandbox.git("status")))
        event("rm -rf src")
        for number in range(3):
            sandbox.write(f"src/p{number}/m{number}/f{number}.py", f"edit = {turn}\n" * 200)
        times["changed"].append(timed(lambda: event("rm -rf src")))
        times["unchanged"].append(timed(lambda: event("rm -rf src")))
        sandbox.write("app.py", f"staged = {turn}\n")
        sandbox.git("add", "app.py")
        times["staged"].append(timed(lambda: event("rm -rf src")))
        times["harmless"] += [timed(lambda: event(HARMLESS)) for _ in range(20)]
    assert len(sandbox.git("for-each-ref", "refs/seawall").splitlines()) == 2 * ROUNDS + 1
    return {name: statistics.median(values) for name, values in times.items()}


def main():
    with tempfile.TemporaryDirectory() as root, Sandbox(root) as sandbox:
        fill(sandbox)
        configure(sandbox)
        times = measure(sandbox)
    print(f"{FILES:,} files; `git status` takes {times['status']:.1f} ms. Medians of {ROUNDS}.")
    cases = {
        "changed": "Three files edited",
        "staged": "One edited and staged",
        "unchanged": "Nothing changed",
    }
    results = [
        report(f"{what} ({times[k]:.1f} ms), to status", times[k] / times["status"], "x", at_most=3)
        for k, what in cases.items()
    ]
    results.append(report("A command that needs none", times["harmless"], " ms", at_most=1))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
