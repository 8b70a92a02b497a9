"""The process that runs PDFium. It imports nothing of ours, so that it starts quickly.

For each file it writes lines of JSON: the title and the bookmarks, then each page's text. An empty line ends them.
"""

import contextlib
import json
import resource
import signal
import sys
from collections.abc import Iterator
from itertools import islice

import pypdfium2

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
                if not (max_text := max_text - len(text)):
                    return


def serve() -> None:
    for limit, value in ((resource.RLIMIT_AS, MAX_MEMORY), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))
    # The signal's default action ends the process even while it is inside PDFium.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
    print(flush=True)
    while request := sys.stdin.buffer.readline():
        size, seconds, max_pages, max_text = json.loads(request)
        body = sys.stdin.buffer.read(size)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        for answer in answers(body, max_pages, max_text):
            print(json.dumps(answer), flush=True)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(flush=True)


if __name__ == "__main__":
    serve()
