"""Reading a stored response back, to look at it again."""

from rorqual.model.http import Head
from rorqual.model.records import Capture
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.store.archive.reader import ArchiveReader


def read_start(archive: ArchiveReader, capture: Capture, size: int = body.MAX_READ_SIZE) -> tuple[Head, bytes]:
    """Its head, and up to `size` bytes of its decoded body. Raises DamagedRecord."""
    head = archive.head(capture)
    return head, body.beginning(head, archive.payload(capture), size)


def read_document(archive: ArchiveReader, capture: Capture, size: int) -> Document:
    """Its whole DOM if it was rendered, or else up to `size` bytes of its body. Raises DamagedRecord."""
    if (dom := archive.dom(capture)) is not None:
        return Document(capture.url, dom, "text/html", "utf-8")
    head, start = read_start(archive, capture, size)
    return Document(capture.url, start, *head.media_type())
