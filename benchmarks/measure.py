"""Time, CPU and peak memory of a command and all of its processes."""

import contextlib
import itertools
import os
import subprocess
import sys
import threading
import time
from typing import NamedTuple

import psutil

SAMPLE_EVERY = 0.1


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # The most that all processes held at once, by resident size.
    largest_mb: float  # The most that any one process held; at least what this one held when it started them.
    exit_code: int


def resident_size(process):
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def measure(command, *, timeout=1800, **options):
    started = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, **options)
    done = threading.Event()
    peak = 0

    def sample():
        nonlocal peak
        processes = []
        for number in itertools.count():
            if done.wait(SAMPLE_EVERY):
                return
            with contextlib.suppress(psutil.Error):
                # Seldom, as listing children reads all of /proc, which takes time from the command.
                if number < 5 or number % 10 == 0:
                    root = psutil.Process(process.pid)
                    processes = [root, *root.children(recursive=True)]
            peak = max(peak, sum(map(resident_size, processes)))
            if time.perf_counter() - started > timeout:
                process.kill()

    sampler = threading.Thread(target=sample)
    sampler.start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    done.set()
    sampler.join()
    largest = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6, largest, process.returncode)
