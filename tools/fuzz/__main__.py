"""python -m tools.fuzz [TARGET...] [--seconds N] [--seed N]; exits 1 if anything is found."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.fuzz import TARGETS


def fuzz(target, options):
    """libFuzzer ends the process that it runs in, so each target gets its own."""
    folder = options.folder.resolve() / target
    shutil.rmtree(folder / "findings", ignore_errors=True)
    (folder / "findings").mkdir(parents=True)
    before = os.times()
    with tempfile.TemporaryDirectory() as scratch, (folder / "log").open("w") as log:
        arguments = map(str, (target, folder, scratch, options.seconds, options.seed))
        command = [sys.executable, "-m", "tools.fuzz.campaign", *arguments]
        status = subprocess.run(command, stdout=log, stderr=log, check=False).returncode
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    lines = (folder / "log").read_text(errors="replace").splitlines()
    runs = [line.split()[-1] for line in lines if "stat::number_of_executed_units" in line]
    findings = sorted((folder / "findings").glob("*.txt"))
    executions = int(runs[-1]) if runs else 0
    summary = {"executions": executions, "cpu_seconds": round(seconds), "findings": len(findings)}
    print(target, json.dumps(summary), *findings, sep="\n  ", flush=True)
    if status:
        print(f"  The fuzzer itself stopped: see {folder / 'log'}")
    return executions > 0 and not status and not findings


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=Path(".cache/fuzz"))
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target is called {min(unknown)}")
    passed = [fuzz(target, options) for target in options.targets or TARGETS]
    return 0 if all(passed) else 1


sys.exit(main())
