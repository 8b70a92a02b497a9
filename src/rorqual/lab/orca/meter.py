"""A script, `meter.py SECONDS COMMAND...`, that runs a command and prints what it cost as JSON.

A child's peak memory starts at its parent's, so the crawler's parent is this small process and not the lab.
"""

import contextlib
import json
import os
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

_GRACE = 5.0  # Seconds between SIGTERM and SIGKILL, in which a crawler can write what it has.
_SAMPLING_INTERVAL = 0.1


Process = tuple[int, int, int, int]  # Its id, its parent, its group and its resident bytes.


def listed_in_proc() -> Iterator[Process]:
    page = os.sysconf("SC_PAGE_SIZE")
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError, ValueError):  # It has just ended.
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            yield int(folder.name), int(fields[1]), int(fields[2]), int(fields[21]) * page


def listed_by_ps() -> Iterator[Process]:
    with os.popen("ps -A -o pid= -o ppid= -o pgid= -o rss= 2>/dev/null") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):
                process, parent, group, kibibytes = map(int, line.split())
                yield process, parent, group, kibibytes * 1024


def tree_memory(root: int, processes: Iterable[Process]) -> int:
    """The summed resident bytes of a process, its group and their descendants."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    sizes = {}
    pending = [root]
    total = 0
    for process, parent, group, size in processes:
        sizes[process] = size
        children[parent].append(process)
        if group == root:  # An orphan has left the tree, but not the group.
            pending.append(process)
    while pending:
        process = pending.pop()
        total += sizes.pop(process, 0)
        pending += children.pop(process, [])
    return total


def measure(limit: float, command: list[str]) -> dict[str, object]:
    started = time.monotonic()
    was_stopped = False
    peak = 0
    child = os.posix_spawnp(
        command[0],
        command,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)],  # Standard output is kept for the score.
        setpgroup=0,
        setsigdef=[signal.SIGPIPE],
    )

    def send(number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, number)

    def stop(*_: object) -> None:
        nonlocal was_stopped
        send(signal.SIGKILL if was_stopped else signal.SIGTERM)
        was_stopped = True
        signal.setitimer(signal.ITIMER_REAL, _GRACE)

    def sample() -> None:
        nonlocal peak
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # They must interrupt the wait below.
        listed = listed_in_proc if Path("/proc/self/stat").exists() else listed_by_ps
        while True:
            time.sleep(_SAMPLING_INTERVAL)
            peak = max(peak, tree_memory(child, listed()))

    threading.Thread(target=sample, daemon=True).start()
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    signal.setitimer(signal.ITIMER_REAL, limit)
    _, status, usage = os.wait4(child, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    send(signal.SIGKILL)  # Whatever it left running.
    return {
        "exit_code": os.waitstatus_to_exitcode(status),
        "timed_out": was_stopped,
        "run_time": time.monotonic() - started,
        "cpu_time": usage.ru_utime + usage.ru_stime,
        "peak_memory": max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)),
    }


if __name__ == "__main__":
    try:
        print(json.dumps(measure(float(sys.argv[1]), sys.argv[2:])))
    except OSError as error:
        print(json.dumps({"errno": error.errno}))
