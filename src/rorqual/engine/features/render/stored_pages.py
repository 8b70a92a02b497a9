"""The stored pages that lack a rendering."""

from rorqual.engine.stored_body import read_start
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture
from rorqual.model.request_key import is_custom, is_route
from rorqual.policy.schemes import is_web
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord

EMPTY_SHELL = "it looks empty without its scripts, and no browser ran them"  # A capture's `detail`.

# The names of facts.
NO_BROWSER = "render: why there was no browser"
RUN_OF_CHANGE = "render: the run in which it was turned on"


def needs_rendering(archive: ArchiveReader, capture: Capture, mode: str) -> bool:
    """Under `auto`, only a shell is worth a request by itself."""
    if mode == "never" or not capture.has_content or capture.content_type not in HTML_TYPES:
        return False
    if not (capture.warc and is_web(capture.url)) or is_custom(capture.url):
        return False
    if mode == "always" or is_route(capture.url):
        return True
    from rorqual.engine.features.render.signs import looks_empty  # noqa: PLC0415

    try:
        _, start = read_start(archive, capture)
    except DamagedRecord:
        return False
    return looks_empty(start)
