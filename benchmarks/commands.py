"""Running a command in a new process, as a user does, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    processor_seconds: float


def run(*arguments, environment=None) -> Cost:
    return run_python("-m", "whenabouts", *arguments, environment=environment)


def run_python(*arguments, environment=None) -> Cost:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return Cost(time.perf_counter() - started, gigabytes, usage.ru_utime + usage.ru_stime)
