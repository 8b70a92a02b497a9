"""Running a reader so that one bad page never stops a crawl."""

from collections.abc import Callable
from typing import TypeVar

from rorqual.model.records import Verdict
from rorqual.process.watchdog import Watchdog
from rorqual.read.document import Document

T = TypeVar("T")

_LEAST_READ_SPEED = 20_000  # Bytes of a streamed body in a second, below which its reader counts as hung.


class ReadGuard:
    def __init__(self, watchdog: Watchdog, unreadable: set[str]) -> None:
        self._watchdog = watchdog
        self.unreadable = unreadable  # URLs whose reading has crashed or hung a process more than once.

    def run(self, document: Document, read: Callable[[], T], *, streamed: int = 0) -> T | Verdict:
        """A reader gets more time for the bytes that it streams."""
        seconds = document.settings.max_read_time + streamed / _LEAST_READ_SPEED
        try:
            return self._watchdog.run(document.url, seconds, read)
        except (Exception, SystemExit) as error:
            return Verdict("reader-error", " ".join([ascii(error)[:500], *getattr(error, "__notes__", ())]))
