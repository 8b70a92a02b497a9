"""Before the workers start: bringing the forms of pages that are stored already into line with the settings."""

import contextlib
import itertools
from collections.abc import Iterable
from functools import lru_cache

from rorqual.engine.features.forms.host_forms import HostForms, Surroundings
from rorqual.engine.stored_body import read_start
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Entry, HostState, Offer
from rorqual.model.vocabulary import Reason
from rorqual.policy import host_notes
from rorqual.policy.robots import Robots, robots_url
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord
from rorqual.store.catalog import Catalog


def survey_forms(crawl: StoredCrawl) -> None:
    catalog = crawl.catalog
    scope = crawl.scope()
    entries = catalog.urls.pages_and_queued_submissions()
    for name, of_host in itertools.groupby(entries, lambda entry: host_of(entry.url)):
        state = catalog.hosts.get(name)
        assert state is not None
        if crawl.settings.for_host(name).forms:
            crawl.post(_take_up(catalog, crawl.archive, scope, state, of_host))
        else:
            _withdraw(catalog, state, of_host)


def _take_up(
    catalog: Catalog, archive: ArchiveReader, scope: Scope, state: HostState, entries: Iterable[Entry]
) -> list[Offer]:
    settings = scope.settings.for_host(state.name)

    @lru_cache(maxsize=16)
    def robots(origin: str) -> Robots | None:
        file = catalog.robots.get(robots_url(origin))
        return Robots(file.body, settings.user_agent, f"{origin}/") if file and file.body else None

    def entry_at(url: str) -> Entry | None:
        return None if url in reopened else catalog.urls.get(url)  # Their rows change when the mail is read.

    notes = host_notes.split(state.notes)
    forms = HostForms(state.name, settings, notes["forms"])
    around = Surroundings(scope, entry_at, robots)
    reopened: dict[str, Offer] = {}
    reopened |= {offer.url: offer for offer in forms.reopen(around)}
    for entry in entries:
        logged = catalog.captures.one(entry.capture)
        if logged and logged.capture.warc and "html" in (logged.capture.content_type or ""):
            capture = catalog.captures.response_of(logged.capture)
            with contextlib.suppress(DamagedRecord):  # For `verify` to report.
                _, start = read_start(archive, capture)
                forms.read(entry, capture, catalog.captures.links(capture.link_set), start, around)
    offers = [*reopened.values(), *forms.offers(around)]
    state.notes = host_notes.join(notes | {"forms": forms.notes()})
    catalog.hosts.save([state])
    return offers


def _withdraw(catalog: Catalog, state: HostState, entries: Iterable[Entry]) -> None:
    waiting = [
        entry for entry in entries if entry.reason == Reason.FORM and entry.outcome == QUEUED and not entry.capture
    ]
    for entry in waiting:
        entry.outcome = "no-forms"
    if waiting:
        catalog.urls.save((state.id, entry) for entry in waiting)
        catalog.hosts.recount(state.id)
