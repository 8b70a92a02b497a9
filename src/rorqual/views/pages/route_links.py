"""Where a link with a route leads. That is known only after the linking page has been stored."""

from rorqual.model.records import Link
from rorqual.model.request_key import is_route, url_of
from rorqual.policy.routes import SAME_PAGE
from rorqual.store.catalog import Catalog


def page_behind(catalog: Catalog, address: str) -> str:
    """The address itself, unless it has a route that is no page."""
    while is_route(address):
        entry = catalog.urls.get(address)
        if entry and entry.outcome == SAME_PAGE and entry.detail and not entry.status:
            address = entry.detail  # It is always shorter.
        elif entry and (entry.capture or is_rendered(catalog, url_of(address))):
            break
        else:
            return url_of(address)
    return address


def to_pages(catalog: Catalog, links: tuple[Link, ...]) -> tuple[Link, ...]:
    if not any("#" in link.target for link in links):
        return links
    return tuple(dict.fromkeys(link._replace(target=page_behind(catalog, link.target)) for link in links))


def is_rendered(catalog: Catalog, url: str) -> bool:
    entry = catalog.urls.get(url)
    logged = catalog.captures.last_answer(entry.capture) if entry else None
    return bool(logged and logged.capture.dom_back)
