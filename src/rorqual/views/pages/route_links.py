"""Where a link with a route leads. That is known only after the linking page has been stored."""

from rorqual.model.records import Link
from rorqual.model.request_key import is_route, url_of
from rorqual.policy.routes import SAME_PAGE, parent_of
from rorqual.store.catalog import Catalog


def page_behind(catalog: Catalog, address: str) -> str:
    """The address itself, unless it has a route that is no page."""
    passed = set()
    while is_route(address) and address not in passed:
        passed.add(address)
        entry = catalog.urls.get(address)
        if entry and entry.outcome == SAME_PAGE and entry.detail and not entry.status:
            address = entry.detail
        elif entry and (entry.capture or is_rendered(catalog, url_of(address))):
            break
        elif entry is None and (parent := parent_of(address)):
            address = parent[0]  # A link to a page's own heading has no row.
        else:
            return url_of(address)
    return address


def to_pages(catalog: Catalog, links: tuple[Link, ...]) -> tuple[Link, ...]:
    if not any("#" in link.target for link in links):
        return links
    return tuple(dict.fromkeys(link._replace(target=page_behind(catalog, link.target)) for link in links))


def anchors_to_pages(catalog: Catalog, anchors: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    if not any("#" in target for target, _ in anchors):
        return anchors
    return tuple(dict.fromkeys((page_behind(catalog, target), text) for target, text in anchors))


def is_rendered(catalog: Catalog, url: str) -> bool:
    entry = catalog.urls.get(url)
    logged = catalog.captures.last_answer(entry.capture) if entry else None
    return bool(logged and logged.capture.dom_back)
