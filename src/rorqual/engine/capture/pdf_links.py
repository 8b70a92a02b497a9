"""Between the two halves of a PDF's capture: getting its links from PDFium, which may take many seconds."""

from rorqual.engine.capture.decoding import Decoded
from rorqual.model.errors import RorqualError
from rorqual.model.outcomes import FETCHED
from rorqual.read.response import is_pdf


def needs_pdfium(decoded: Decoded) -> bool:
    return decoded.document is not None and is_pdf(decoded.document) and decoded.capture.has_content


def with_pdf_links(decoded: Decoded) -> Decoded:
    """A file that is damaged or needs a password has none. Past a limit, they are those of the pages before."""
    from rorqual.read.pdf import pdfium  # noqa: PLC0415

    capture = decoded.capture
    document = decoded.document
    assert document is not None
    try:
        # One more than the limit, so that the reader sees it passed.
        links, is_complete = pdfium.ask(document.body, "links", document.settings.max_links + 1)
        problem = None if is_complete else "the reader of PDF files crashed, or ran out of time or memory"
    except (RorqualError, OSError) as error:
        links = []
        problem = str(error)
    if problem and capture.outcome == FETCHED:
        capture = capture._replace(outcome="reader-error", detail=problem)
    return decoded._replace(capture=capture, document=document._replace(pdf_links=tuple(map(str, links))))
