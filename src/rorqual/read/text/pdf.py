"""The text of PDF files. PDFium runs in a process of its own: it is not thread-safe, and a file can make it hang."""

import atexit
import contextlib
import os
import re
import threading
from typing import Any

from rorqual.model.errors import RorqualError
from rorqual.model.records import Content
from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child
from rorqual.read.document import Document
from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.text.inline import without_controls

MAX_SECONDS = 30.0
MAX_PAGES = 5000

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d")
_NO_TITLE = re.compile(r"untitled(?: document)?|unknown|none|\(anonymous\)", re.IGNORECASE)
_LIGATURES = str.maketrans(dict(zip("ﬀﬁﬂﬃﬄ", ("ff", "fi", "fl", "ffi", "ffl"), strict=True)))


def is_pdf(document: Document) -> bool:
    """Whatever its label says. Only if that says PDF may something come before the file's mark."""
    is_labelled = (document.media_type or "").endswith("pdf")
    return bool(_START.match(document.body, 0, 1024)) or (is_labelled and b"%PDF-" in document.body[:1024])


def pdf_content(document: Document) -> Content | None:
    """None if the file is damaged or needs a password. Past a limit, the text is that of the pages before."""
    answers = _reader.read(document.body)
    if not answers:
        return None
    facts, *pages = answers
    lines = (line for page in pages for line in map(_tidy, page.splitlines()) if line)
    title = _tidy(facts["title"])
    headings = tuple(filter(None, map(_tidy, facts["headings"])))
    return Content("\n".join(lines), title if title and not _NO_TITLE.fullmatch(title) else None, headings)


def _tidy(line: str) -> str:
    # PDFium joins a word that was hyphenated, and leaves U+FFFE or U+0002 in its place.
    line = without_controls(" ".join(line.split())).replace("\ufffe", "").encode(errors="replace").decode()
    return line if line.isascii() else line.translate(_LIGATURES)


class _PdfProcess:
    """The process is kept for the next file, and ends when this one does."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._child: Child[tuple[float, int, int], Any] | None = None

    def read(self, body: bytes) -> list[Any]:
        """The title and bookmarks, then the text of each page, as far as the process got."""
        answers: list[Any] = []
        with self._lock, contextlib.suppress(Disconnected):
            try:
                child = self._running()
                child.send((MAX_SECONDS, MAX_PAGES, MAX_TREE_TEXT))
                child.send_bytes(body)
                while (answer := child.receive()) is not None:
                    answers.append(answer)
            except BaseException:
                self.stop()  # Or the rest of this file's pages would pass for the next file's.
                raise
        return answers

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()

    def _running(self) -> Child[tuple[float, int, int], Any]:
        if self._child is None or self._child.exit_code is not None:
            self.stop()
            self._child = Child("rorqual.read.pdf_process", JSON, quiet=True, own_session=True)
            try:
                self._child.receive()
            except Disconnected:
                raise RorqualError("The reader of PDF files did not start; reinstall pypdfium2.") from None
        return self._child


_reader = _PdfProcess()
atexit.register(_reader.stop)
os.register_at_fork(after_in_child=_reader.reset)  # A fork starts a process of its own.
