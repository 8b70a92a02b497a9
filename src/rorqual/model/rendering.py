"""What passes between a crawl and its browser."""

from typing import NamedTuple


class TabResponse(NamedTuple):
    """A response as the browser is given it: whole, and decompressed."""

    status: int
    headers: dict[str, str]
    body: bytes


class Rendering(NamedTuple):
    """What a page came to in a tab. Without a `dom` the tab failed, and `detail` says how."""

    dom: bytes | None = None  # HTML in UTF-8.
    address: str = ""  # The tab's at the end, against which the DOM's links resolve.
    routes: tuple[str, ...] = ()  # Where scripts went, or tried to go.
    requests: tuple[str, ...] = ()
    screenshot: bytes | None = None
    detail: str | None = None
