"""Between the two halves of the capture of a PDF or an office document: getting its links, which may take seconds."""

from rorqual.engine.capture.decoding import Decoded
from rorqual.model.errors import RorqualError
from rorqual.model.outcomes import FETCHED
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.files.kinds import is_office, is_pdf


def needs_file_reader(decoded: Decoded) -> bool:
    document = decoded.document
    if document is None:
        return False
    # Only the beginning of a larger one is at hand, which would pass for a damaged file.
    is_file = is_pdf(document) or (is_office(document) and (decoded.capture.size or 0) <= MAX_READ_SIZE)
    return is_file and decoded.capture.has_content


def with_file_links(decoded: Decoded) -> Decoded:
    """A file that is damaged or needs a password has none. Past a limit, they are those of the pages before."""
    from rorqual.read.files.reader import read_file  # noqa: PLC0415

    capture = decoded.capture
    document = decoded.document
    assert document is not None
    try:
        # One more than the limit, so that the reader sees it passed.
        links, refusal = read_file(document, "links", document.settings.max_links + 1)
        problem, is_error = refusal or (None, False)
    except (RorqualError, OSError) as error:
        links = []
        problem = str(error)
        is_error = True
    if problem and capture.outcome == FETCHED:
        capture = capture._replace(outcome="reader-error" if is_error else FETCHED, detail=problem)
    return decoded._replace(capture=capture, document=document._replace(file_links=tuple(map(str, links))))
