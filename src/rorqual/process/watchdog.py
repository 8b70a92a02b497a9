"""Noting which URL is being read, so that a parser's crash or hang costs that URL alone."""

import mmap
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A URL is no longer read once it has this many strikes. A worker that was killed may be innocent.
STRIKES_OUT = 4
STRIKES_FOR_CRASH = 2
STRIKES_FOR_KILL = 1

_SIZE = 1 << 16


class Watchdog:
    """The note is in a mapped file: it costs no system call, and outlives the process."""

    def __init__(self, path: Path) -> None:
        with path.open("w+b") as file:
            file.write(bytes(_SIZE))
            file.flush()
            self._note = mmap.mmap(file.fileno(), _SIZE)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)

    def run(self, url: str, seconds: float, work: Callable[[], T]) -> T:
        """Inside other watched work, it has a limit of its own, and the other's clock stands still meanwhile."""
        self._note[: len(url) + 1] = url.encode() + b"\0"
        # The signal's default action ends the process even while it is inside a C library.
        outer, _ = signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e6))
        try:
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, outer)
            if not outer:
                self._note[0] = 0


def is_watching() -> bool:
    return signal.getitimer(signal.ITIMER_REAL)[0] > 0


def note_path(scratch: Path, worker: int) -> Path:
    return scratch / f"reading-{worker}"


def url_being_read(path: Path) -> str | None:
    return path.read_bytes().partition(b"\0")[0].decode() or None if path.exists() else None
