"""Taking turns to commit. SQLite has one writer at a time, and a worker had better crawl on than wait for it."""

import fcntl
from pathlib import Path


class WriteLock:
    """It also keeps a checkpoint apart from any worker's commit, which SQLite before 3.51.3 needs."""

    def __init__(self, scratch: Path | None) -> None:
        """Without a folder it is always the caller's turn."""
        self._file = (scratch / "turn").open("wb") if scratch else None

    def take(self, *, waits: bool = False) -> bool:
        try:
            if self._file:
                fcntl.flock(self._file, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True

    def end(self) -> None:
        if self._file:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        if self._file:
            self._file.close()
