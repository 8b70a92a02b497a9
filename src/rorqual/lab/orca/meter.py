"""A script, `meter.py SECONDS COMMAND...`, that runs a command and prints what it cost as JSON.

A child's peak memory starts at its parent's, so the crawler's parent is this small process and not the lab.
"""

import contextlib
import json
import os
import signal
import sys
import time

_GRACE = 5.0  # Seconds between SIGTERM and SIGKILL, in which a crawler can write what it has.


def measure(limit: float, command: list[str]) -> dict[str, object]:
    started, was_stopped = time.monotonic(), False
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
        "peak_memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }


if __name__ == "__main__":
    try:
        print(json.dumps(measure(float(sys.argv[1]), sys.argv[2:])))
    except OSError as error:
        print(json.dumps({"errno": error.errno}))
