"""The process that runs PDFium for `text/pdf.py`. It is outside that package, whose imports would slow its start.

It sends None when it is ready. For each file it sends the title and the bookmarks, each page's text, and None again.
"""

import contextlib
from collections.abc import Iterator
from itertools import islice

import pypdfium2

from rorqual.process.channel import JSON
from rorqual.process.parent import Parent, limit_memory, time_limit

MAX_MEMORY = 2 << 30
_MAX_BOOKMARKS = 5000


def answers(body: bytes, max_pages: int, max_text: int) -> Iterator[object]:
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


def serve(parent: Parent[object, tuple[float, int, int]]) -> None:
    limit_memory(MAX_MEMORY)
    while True:
        parent.send(None)
        seconds, max_pages, max_text = parent.receive()
        body = parent.receive_bytes()
        with time_limit(seconds):
            for answer in answers(body, max_pages, max_text):
                parent.send(answer)


if __name__ == "__main__":
    with Parent[object, tuple[float, int, int]](JSON) as caller:
        serve(caller)
