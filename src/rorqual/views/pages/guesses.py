"""What the crawl asks for of its own accord. If the site lacks it, that is no error of the site, and is not counted."""

from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import is_failure
from rorqual.model.records import Capture, Entry
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy.following import LLMS_TXT
from rorqual.policy.history import is_present
from rorqual.policy.urls import target_of
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import failed_sitemaps

_WELL_KNOWN = ("/sitemap.xml", LLMS_TXT)


def is_guess(catalog: Catalog, entry: Entry) -> bool:
    """A probe, a robots.txt, or a sitemap that the site never named; or where one of these was redirected."""
    if entry.role != Role.SITEMAP:
        return entry.role in (Role.PROBE, Role.ROBOTS)
    for _ in range(entry.hops):
        if entry.reason == Reason.REDIRECT and entry.via:
            entry = catalog.urls.get(entry.via) or entry
    return target_of(entry.url) in _WELL_KNOWN and not (entry.via or "").endswith("/robots.txt")


def is_miss(catalog: Catalog, entry: Entry, last: Capture) -> bool:
    """Whether it is a guess whose last answer was not the file. Some sites answer every URL with a page."""
    is_found = is_present(last) and last.has_content and last.content_type not in HTML_TYPES
    return entry.role == Role.PROBE or (not is_found and is_guess(catalog, entry))


def has_counted_result(entry: Entry, last: Capture) -> bool:
    """Whether a URL that is no miss counts under its status. A sitemap does only when it is broken."""
    return entry.shown_role in (*DOCUMENTS, Role.ASSET) or (
        entry.role == Role.SITEMAP and is_failure(last.outcome, last.status)
    )


def broken_sitemaps(catalog: Catalog) -> list[Entry]:
    """Those that the site names, and whose last visit failed."""
    return [entry for entry in failed_sitemaps(catalog) if not is_guess(catalog, entry)]
