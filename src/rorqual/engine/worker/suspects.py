"""Picking out the new URLs that may be machinery, or may carry a session id. `evidence` then finds out."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial

from rorqual.engine.worker.hosts.host import Host
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import CONTENT_STATUSES, UNLINKED, Entry, Offer
from rorqual.model.request_key import is_route
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.evidence import shapes, suspicions
from rorqual.policy.evidence.machinery import Suspect
from rorqual.policy.schemes import is_web
from rorqual.store.catalog import Catalog

_PAGE = Role.PAGE  # Looked up once, as every new URL needs them.
_LINK = Reason.LINK
_SITEMAP = Reason.SITEMAP


class Turn(Enum):
    """What becomes of a suspect at the front of the queue."""

    FETCH = auto()
    MOVED = auto()  # Another URL is at the front now.
    AFTER_COMMIT = auto()


def is_merely_linked(claim: Offer | Entry) -> bool:
    """What the user asks for, or a sitemap lists, is no suspect. But a feed of changes is full of diffs."""
    return claim.role == _PAGE and (claim.reason == _LINK or (claim.reason == _SITEMAP and 1 < claim.depth < UNLINKED))


def suspicion(catalog: Catalog, host: Host, entry: Entry, *, trap: bool) -> str | None:
    """The detail for a URL that is about to be queued."""
    url = entry.url
    via = entry.via
    if via is None or not ("=" in url or shapes.may_name(url, via)) or not (is_merely_linked(entry) and is_web(url)):
        return suspicions.written(trap=True) if trap else None
    if is_route(url):  # No server makes its views or reads its session ids.
        return suspicions.written(trap=trap)
    if parameter := host.session_ids.meet(url, via):
        return suspicions.written(trap=trap, parameter=parameter)
    subject = host.machinery.subject_of(url, via, partial(_first_page, catalog, host))
    shape = host.machinery.meet(Suspect(url, subject)) if subject and subject != url else None
    if shape is None:
        return suspicions.written(trap=trap)
    return suspicions.written(trap=trap, subject=subject, waits=shape.must_wait and host.settings.avoid_traps)


def _first_page(catalog: Catalog, host: Host, urls: Sequence[str]) -> str | None:
    unknown = host.not_in_memory(set(urls))
    stored = {entry.url: entry for entry in catalog.urls.find(host.state.id, host.name, unknown)} if unknown else {}
    for url in urls:
        entry = host.in_memory(url) or stored.get(url)
        if entry and entry.role == _PAGE and (entry.outcome == QUEUED or entry.status in CONTENT_STATUSES):
            waits_as_view = suspicions.subject_in(entry.detail) if suspicions.waits(entry.detail) else None
            return suspicions.view_of(entry.detail) or waits_as_view or url
    return None
