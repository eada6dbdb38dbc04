"""Clocks, and the rows that the benchmarks print."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

Row = dict[str, object]

REPEATS = 3
# The child reports its own peak: the one that wait4 gives includes this process's.
_WRAPPER = """
import atexit, json, os, re, sys
def report():
    peak_kb = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
    print(json.dumps([sum(os.times()[:4]), peak_kb / 1024]), file=sys.stderr)
atexit.register(report)
from lvpipe.cli import main
main()
"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def row(what: str, value: float, unit: str, ratio: float | None = None, of: str = "") -> Row:
    return {"what": what, "value": float(value), "unit": unit, "ratio": ratio, "ratio of": of}


def cpu_s(run: Callable[[], object]) -> float:
    """The least of a few runs, the first of which warms the caches."""
    timings = []
    for _ in range(REPEATS):
        started = time.process_time()
        run()
        timings.append(time.process_time() - started)
    return min(timings)


def command(*arguments: object) -> Cost:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _WRAPPER, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - started, *json.loads(done.stderr.splitlines()[-1]))
