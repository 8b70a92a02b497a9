"""A redirect to a notice that the site is down, told from one that gives a page's new address."""

from typing import NamedTuple

from rorqual.model.records import Capture
from rorqual.model.regex import lazy_regex
from rorqual.policy.urls import target_of

ENOUGH_SIGNS = 3
MANY = 3  # URLs that lead to one page.

_OUTAGE = (
    r"(?:(?:under|site)[_-]?)?(?:maintenance|offline|unavailable|503|wartung(?:sarbeiten|smodus)?|mantenimiento)"
    r"(?:[_-]?(?:mode|page))?"
)
# Further down, these are chapters of a manual.
_OUTAGE_PATH = lazy_regex(rf"^\w+://[^/]+/(?:errors?/)?{_OUTAGE}(?:\.[a-z]{{2,5}}|/|/index\.\w+)?(?:\?|$)")
_OUTAGE_HOST = lazy_regex(r"^\w+://(?:(?:maintenance|status)\.[^/]+\.[^/]+|[^/]+\.statuspage\.io)/")
_ABOUT_OUTAGES = lazy_regex(rf"{_OUTAGE}|status|uptime")
_TEMPORARY = (302, 303, 307)


class Target(NamedTuple):
    """Where the redirects end. One that was not fetched, as robots.txt may forbid, has only its URL."""

    url: str
    status: int | None = None
    is_article: bool = False
    announces_outage: bool = False
    has_menus: bool = False  # Those of a page that led to it, as has the page that all sold-out products lead to.


def is_outage_address(url: str) -> bool:
    return bool(_OUTAGE_PATH.search(url.lower()) or _OUTAGE_HOST.search(url.lower()))


def is_about_outages(url: str) -> bool:
    """Such a page may move to a name like its own, and a notice is its content."""
    return bool(_ABOUT_OUTAGES.search(url.lower()))


def is_temporary(capture: Capture) -> bool:
    return bool(capture.location) and capture.status in _TEMPORARY


def page_of(location: str | None) -> str:
    """The query often holds the way back."""
    return (location or "").partition("?")[0]


def signs(url: str, target: Target, sources: int) -> int:
    """How many speak for an outage, if `url` is one of so many that have gained a temporary redirect to the target.

    One more is that the host gives no page at all, which only the whole run can tell.
    """
    if target.status == 503:
        return ENOUGH_SIGNS
    is_front_page = target_of(page_of(target.url)) == "/"  # Pages that are gone often lead there.
    is_status_site = is_front_page and bool(_OUTAGE_HOST.search(target.url.lower()))
    named = is_outage_address(target.url) + (target.announces_outage or is_status_site)
    is_crowded = sources >= MANY and not target.has_menus and (is_status_site or not is_front_page)
    return (0 if is_about_outages(url) else named) + is_crowded + (not target.is_article)
