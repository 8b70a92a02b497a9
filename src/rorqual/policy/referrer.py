"""What a request tells of the page that it came from."""

from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of

_LONGEST_REFERER = 4096


def referer(url: str, page: str) -> str | None:
    """By strict-origin-when-cross-origin, the default of the Referrer Policy standard."""
    if not is_web(page) or (page.startswith("https:") and not url.startswith("https:")):
        return None
    origin = origin_of(page)
    return page if origin == origin_of(url) and len(page) <= _LONGEST_REFERER else origin + "/"
