"""The process that runs PDFium for `pdf.py`.

It sends None when it is ready, and again after each file. Of a file it sends each link, or else the title and the
bookmarks and then each page's text.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from rorqual.process.channel import JSON
from rorqual.process.parent import Parent, limit_memory, time_limit

MAX_MEMORY = 2 << 30
_MAX_BOOKMARKS = 5000
_LONGEST_LINK = 60_001  # Past what --max-url-length can be.


def text_in(body: bytes, max_pages: int, max_text: int) -> Iterator[object]:
    with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pypdfium2.PdfDocument(body)) as pdf:
        title = ""
        headings = []
        with contextlib.suppress(UnicodeError):
            title = pdf.get_metadata_value("Title")[:2000]
            headings = [mark.get_title()[:500] for mark in islice(pdf.get_toc(), _MAX_BOOKMARKS)]
        yield {"title": title, "headings": headings}
        for number in range(min(len(pdf), max_pages)):
            with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pdf[number]) as page:
                text = page.get_textpage().get_text_range()[:max_text]
                yield text
                max_text -= len(text)
                if not max_text:
                    return


def links_in(body: bytes, max_pages: int, max_links: int) -> Iterator[str]:
    seen = set()
    with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pypdfium2.PdfDocument(body)) as pdf:
        for number in range(min(len(pdf), max_pages)):
            with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pdf[number]) as page:
                for target in _targets(pdf, page):
                    if target not in seen:
                        seen.add(target)
                        yield target
                    if len(seen) == max_links:
                        return


def _targets(pdf: Any, page: Any) -> Iterator[str]:
    """Of the link annotations that lead out of the file: to a URI, or to a place in another PDF."""
    position = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        kind = raw.FPDFAction_GetType(action)
        if kind == raw.PDFACTION_URI:
            uri = _string(partial(raw.FPDFAction_GetURIPath, pdf, action))
            yield f"http://{uri}" if uri.startswith("www.") else uri  # Viewers take that for a host, too.
        elif kind == raw.PDFACTION_REMOTEGOTO:
            yield _string(partial(raw.FPDFAction_GetFilePath, action))


def _string(fill: Callable[[object, int], int]) -> str:
    """PDFium tells the size first, and then fills a buffer."""
    size = fill(None, 0)
    buffer = ctypes.create_string_buffer(size)
    fill(buffer, size)
    return buffer.value[:_LONGEST_LINK].decode(errors="replace")


def serve(parent: Parent[object, tuple[str, float, int, int]]) -> None:
    limit_memory(MAX_MEMORY)
    while True:
        parent.send(None)
        wanted, seconds, max_pages, most = parent.receive()
        answers = links_in if wanted == "links" else text_in
        body = parent.receive_bytes()
        with time_limit(seconds):
            for answer in answers(body, max_pages, most):
                parent.send(answer)


if __name__ == "__main__":
    with Parent[object, tuple[str, float, int, int]](JSON) as caller:
        serve(caller)
