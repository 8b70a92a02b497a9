"""Asking PDFium about a file. It runs in a process of its own: it is not thread-safe, and a file can make it hang."""

import atexit
import contextlib
import os
import threading
from typing import Any, Literal, NamedTuple

from rorqual.model.errors import RorqualError
from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child

MAX_SECONDS = 30.0
MAX_PAGES = 5000

Wanted = Literal["text", "links"]


class PdfAnswers(NamedTuple):
    """What `pdf_process` sent. It is not complete if the process crashed, or ran out of time or memory."""

    parts: list[Any]
    is_complete: bool


class _PdfProcess:
    """The process is kept for the next file, and ends when this one does."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._child: Child[tuple[Wanted, float, int, int], Any] | None = None

    def ask(self, body: bytes, wanted: Wanted, most: int) -> PdfAnswers:
        """For at most so many characters or links."""
        parts: list[Any] = []
        with self._lock, contextlib.suppress(Disconnected):
            try:
                child = self._running()
                child.send((wanted, MAX_SECONDS, MAX_PAGES, most))
                child.send_bytes(body)
                while (part := child.receive()) is not None:
                    parts.append(part)
            except BaseException:
                self.stop()  # Or the rest of this file's pages would pass for the next file's.
                raise
            return PdfAnswers(parts, True)
        return PdfAnswers(parts, False)

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()

    def _running(self) -> Child[tuple[Wanted, float, int, int], Any]:
        if self._child is None or self._child.exit_code is not None:
            self.stop()
            self._child = Child("rorqual.read.pdf_process", JSON, quiet=True, own_session=True)
            try:
                self._child.receive()
            except Disconnected:
                raise RorqualError("The reader of PDF files did not start; reinstall pypdfium2.") from None
        return self._child


pdfium = _PdfProcess()
atexit.register(pdfium.stop)
os.register_at_fork(after_in_child=pdfium.reset)  # A fork starts a process of its own.
