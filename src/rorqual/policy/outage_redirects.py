"""A redirect to a notice that the site is down, told from one that gives a page's new address."""

from typing import NamedTuple

from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture
from rorqual.model.regex import lazy_regex

_OUTAGE = (
    r"(?:(?:under|site)[_-]?)?(?:maintenance|offline|unavailable|503|wartung(?:sarbeiten|smodus)?|mantenimiento)"
    r"(?:[_-]?(?:mode|page))?"
)
# Further down, these are chapters of a manual.
_OUTAGE_PATH = lazy_regex(rf"^\w+://[^/]+/(?:errors?/)?{_OUTAGE}(?:\.[a-z]{{2,5}}|/|/index\.\w+)?(?:\?|$)")
_OUTAGE_HOST = lazy_regex(r"^\w+://(?:(?:maintenance|status)\.[^/]+\.[^/]+|[^/]+\.statuspage\.io)/(?:\?|$)")
_ABOUT_OUTAGES = lazy_regex(rf"{_OUTAGE}|status|uptime")
_TEMPORARY = (302, 303, 307)


class Target(NamedTuple):
    """Where the redirects end. One that was not fetched, as robots.txt may forbid, has only its URL."""

    url: str
    status: int | None = None
    is_article: bool = False
    announces_outage: bool = False


def is_outage_address(url: str) -> bool:
    return bool(_OUTAGE_PATH.search(url.lower()) or _OUTAGE_HOST.search(url.lower()))


def is_about_outages(url: str) -> bool:
    """Then a notice is its content."""
    return bool(_ABOUT_OUTAGES.search(url.lower()))


def may_lead_to_outage(capture: Capture) -> bool:
    return bool(capture.location) and capture.outcome == FETCHED and capture.status in _TEMPORARY


def leads_to_outage(url: str, target: Target) -> bool:
    """Of a temporary redirect from `url`. It takes two of four signs, or a status site, which has much text."""
    address = "" if is_about_outages(url) else target.url.lower()  # Such a page may move too.
    if _OUTAGE_HOST.search(address):
        return True
    signs = (target.status == 503, bool(_OUTAGE_PATH.search(address)), target.announces_outage, not target.is_article)
    return sum(signs) >= 2
