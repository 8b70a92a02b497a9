"""Reading a stored response back, to look at it again."""

from rorqual.model.http import Head
from rorqual.model.records import Capture
from rorqual.read import body
from rorqual.store.archive.reader import ArchiveReader


def read_start(archive: ArchiveReader, capture: Capture, size: int = body.MAX_READ_SIZE) -> tuple[Head, bytes]:
    """Its head, and up to `size` bytes of its decoded body. Raises DamagedRecord."""
    head = archive.head(capture)
    return head, body.beginning(head, archive.payload(capture), size)
