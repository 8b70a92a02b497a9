"""The process that runs PDFium, which is not thread-safe.

Of a file it sends each link, or each property, or else the title and the bookmarks and then each page's lines.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pypdfium2
from pypdfium2 import raw

from rorqual.read.files.pdf_lines import PageLines
from rorqual.read.files.serving import FileQuestion, UnreadableFile, serve

_MAX_BOOKMARKS = 5000
_PROPERTIES = {"author": "Author", "published": "CreationDate", "modified": "ModDate"}


def text_in(body: bytes, question: FileQuestion) -> Iterator[object]:
    max_text = question.most
    with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(_opened(body)) as pdf:
        title = ""
        headings = []
        with contextlib.suppress(UnicodeError):
            title = pdf.get_metadata_value("Title")[:2000]
            headings = [mark.get_title()[:500] for mark in islice(pdf.get_toc(), _MAX_BOOKMARKS)]
        yield {"title": title, "headings": headings}
        for number in range(min(len(pdf), question.max_pages)):
            with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pdf[number]) as page:
                lines = list(PageLines(page.get_textpage()).up_to(max_text))
                yield lines
                max_text -= sum(len(text) + 1 for text, *_ in lines)
                if max_text <= 0:
                    return


def _opened(body: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise UnreadableFile("the PDF needs a password" if is_locked else "the PDF is damaged") from None


def links_in(body: bytes, question: FileQuestion) -> Iterator[str]:
    with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pypdfium2.PdfDocument(body)) as pdf:
        for number in range(min(len(pdf), question.max_pages)):
            with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pdf[number]) as page:
                yield from _targets(pdf, page)


def properties_in(body: bytes, question: FileQuestion) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(pypdfium2.PdfDocument(body)) as pdf:
        for name, key in _PROPERTIES.items():
            with contextlib.suppress(UnicodeError):
                yield name, pdf.get_metadata_value(key)[:2000]


def _targets(pdf: Any, page: Any) -> Iterator[str]:
    """Of the link annotations that lead out of the file: to a URI, or to a place in another PDF."""
    position = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        kind = raw.FPDFAction_GetType(action)
        if kind == raw.PDFACTION_URI:
            yield _string(partial(raw.FPDFAction_GetURIPath, pdf, action))
        elif kind == raw.PDFACTION_REMOTEGOTO:
            yield _string(partial(raw.FPDFAction_GetFilePath, action))


def _string(fill: Callable[[object, int], int]) -> str:
    """PDFium tells the size first, and then fills a buffer."""
    size = fill(None, 0)
    buffer = ctypes.create_string_buffer(size)
    fill(buffer, size)
    return buffer.value.decode(errors="replace")


if __name__ == "__main__":
    serve(text_in, links_in, properties_in)
