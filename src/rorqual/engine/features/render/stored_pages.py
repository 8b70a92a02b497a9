"""Whether a stored response is one that would go to a tab."""

from rorqual.engine.stored_body import read_start
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture
from rorqual.model.request_key import is_custom, is_route
from rorqual.policy.schemes import is_web
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord


def would_render(archive: ArchiveReader, capture: Capture, mode: str) -> bool:
    """It must agree with `RenderHooks.on_response`, which judges a fresh one."""
    if mode == "never" or not capture.has_content or capture.content_type not in HTML_TYPES:
        return False
    if not (capture.warc and is_web(capture.url)) or is_custom(capture.url):
        return False
    if mode == "always" or is_route(capture.url):
        return True
    from rorqual.engine.features.render.shell import looks_empty  # noqa: PLC0415

    try:
        _, start = read_start(archive, capture)
    except DamagedRecord:
        return False
    return looks_empty(start)
