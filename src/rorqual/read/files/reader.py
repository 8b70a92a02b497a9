"""Asking a library about a file. Each runs in a process of its own, as a file can make it crash or hang."""

import atexit
import contextlib
import os
import threading
from typing import Any, Literal, NamedTuple

from rorqual.model.errors import RorqualError
from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child
from rorqual.read.document import Document
from rorqual.read.files.kinds import is_pdf
from rorqual.read.files.serving import FileQuestion, FileRefusal

MAX_SECONDS = 30.0
MAX_PAGES = 5000


class FileAnswers(NamedTuple):
    """What the process sent, and why that is not all."""

    parts: list[Any]
    refusal: FileRefusal | None = None


class _FileReader:
    """The process is kept for the next file, and ends when this one does."""

    def __init__(self, module: str, kind: str, library: str) -> None:
        self._module = module
        self._kind = kind
        self._library = library
        self._reset()
        atexit.register(self._stop)
        os.register_at_fork(after_in_child=self._reset)  # A fork starts a process of its own.

    def ask(self, question: FileQuestion, body: bytes) -> FileAnswers:
        parts: list[Any] = []
        with self._lock, contextlib.suppress(Disconnected):
            try:
                child = self._running()
                child.send(question)
                child.send_bytes(body)
                while (part := child.receive()) is not None:
                    parts.append(part)
                refusal = child.receive()
            except BaseException:
                self._stop()  # Or the rest of this file's pages would pass for the next file's.
                raise
            return FileAnswers(parts, refusal and FileRefusal(*refusal))
        reason = f"the reader of {self._kind} crashed, or ran out of time or memory"
        return FileAnswers(parts, FileRefusal(reason, is_limit=True))

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._child: Child[FileQuestion, Any] | None = None

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()

    def _running(self) -> Child[FileQuestion, Any]:
        if self._child is None or self._child.exit_code is not None:
            self._stop()
            self._child = Child(self._module, JSON, quiet=True, own_session=True)
            try:
                self._child.receive()
            except Disconnected:
                raise RorqualError(f"The reader of {self._kind} did not start; reinstall {self._library}.") from None
        return self._child


_PDF = _FileReader("rorqual.read.files.pdf_process", "PDF files", "pypdfium2")
_OFFICE = _FileReader("rorqual.read.files.office_process", "documents", "firecrawl-anydoc")


def read_file(document: Document, wanted: Literal["text", "links", "properties"], most: int) -> FileAnswers:
    """At most so many characters or links of a PDF file or an office document, or its properties as named pairs."""
    question = FileQuestion(wanted, most, MAX_SECONDS, MAX_PAGES, document.settings.max_decoded_size)
    return (_PDF if is_pdf(document) else _OFFICE).ask(question, document.body)
