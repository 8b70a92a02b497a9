"""The text of PDF files. PDFium runs in a process of its own: it is not thread-safe, and a file can make it hang."""

import atexit
import contextlib
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from rorqual.model.errors import RorqualError
from rorqual.model.records import Content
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
        self.disown()

    def disown(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def read(self, body: bytes) -> list[Any]:
        answers: list[Any] = []
        with self._lock:
            is_fit = False
            try:
                child = self._running()
                assert child.stdin and child.stdout
                with contextlib.suppress(BrokenPipeError):
                    child.stdin.write(json.dumps([len(body), MAX_SECONDS, MAX_PAGES, MAX_TREE_TEXT]).encode() + b"\n")
                    child.stdin.write(body)
                    child.stdin.flush()
                while (line := child.stdout.readline()).endswith(b"\n") and not (is_fit := line == b"\n"):
                    answers.append(json.loads(line))
            finally:
                if not is_fit:
                    self.stop()
        return answers

    def stop(self) -> None:
        child = self._child
        self._child = None
        if child:
            with contextlib.suppress(BrokenPipeError), child:
                child.kill()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._child is None or self._child.poll() is not None:
            self.stop()
            self._child = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("pdf_child.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # A Ctrl-C must not pass for a damaged file.
            )
            if not (self._child.stdout and self._child.stdout.readline()):
                raise RorqualError("The reader of PDF files did not start; reinstall pypdfium2.")
        return self._child


_reader = _PdfProcess()
atexit.register(_reader.stop)
os.register_at_fork(after_in_child=_reader.disown)
