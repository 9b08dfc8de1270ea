"""Timing commands and calls, and printing the rows of the table."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

HIPPOAD = [sys.executable, "-m", "HippoADLib"]


@dataclass(frozen=True, order=True)
class Cost:
    """`gigabytes` is the peak of a command's processes together, shared pages counted in each."""

    seconds: float
    gigabytes: float = 0.0

    def __str__(self):
        memory = f", {self.gigabytes:.2f} GB" if self.gigabytes > 0.01 else ""
        return f"{self.seconds:.3g} s{memory}"


def run(command, cwd=None, statuses=(0,)):
    started, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.Error):
                tree = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.1)
                break
    if status not in statuses:
        raise SystemExit(f"{command} ended with status {status}")
    return Cost(time.perf_counter() - started, peak / 2**30)


def call(function):
    started = time.perf_counter()
    function()
    return Cost(time.perf_counter() - started)


def median(costs):
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]


def row(work, own, peer=None, target=""):
    beside = f"{peer} | {peer.seconds / own.seconds:.3g} times" if peer else "|"
    print(f"| {work} | {own} | {beside} | {target} |", flush=True)
