"""Run a command and measure it."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

# A child's peak memory starts from its parent's, so a small intermediate process does the measuring.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU), {self.gigabytes:.2f} GB"


def measure_command(command: Sequence[object], **options: Any) -> Cost:
    report = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, command)], **options)
    return Cost(*map(float, report.split()))


def measure_nanotext(*arguments: object, **options: Any) -> Cost:
    return measure_command([sys.executable, "-m", "nanotext_core", *arguments, "--quiet"], **options)
