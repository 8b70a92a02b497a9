"""Before the workers start: bringing the forms of pages that are stored already into line with the settings."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Entry, HostState, Offer
from rorqual.policy.forms import NOTES_DIVIDER
from rorqual.policy.robots import Robots, robots_url
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord
from rorqual.store.catalog import Catalog

_SURVEYED = "forms surveyed under"


@contextlib.contextmanager
def keeping_form_notes(catalog: Catalog) -> Iterator[None]:
    """Forms share a host's notes with the trap watch, but what they have spent outlasts a change of scope."""
    sql = "SELECT name FROM hosts JOIN host_notes ON host = id WHERE notes LIKE ?"
    names = catalog.database.query(sql, f"%{NOTES_DIVIDER}%")
    states = [state for (name,) in names if (state := catalog.hosts.get(name))]
    yield
    for state in states:
        state.notes = NOTES_DIVIDER + (state.notes or "").partition(NOTES_DIVIDER)[2]
    catalog.hosts.save(states)


def survey_forms(
    catalog: Catalog, archive: ArchiveReader, scope: Scope, post: Callable[[Iterable[Offer]], int], *, is_rescoped: bool
) -> None:
    settings = scope.settings
    choices = [(name, (own := settings.for_host(name)).forms, own.max_submissions) for name in ("", *settings.sites)]
    wanted = ascii(choices) if any(is_on for _, is_on, _ in choices) else None
    if wanted == catalog.facts.get(_SURVEYED) and not (wanted and is_rescoped):
        return
    catalog.facts.set(_SURVEYED, wanted)
    condition = f"role = 'page' AND (status = 200 OR (reason = 'form' AND outcome = '{QUEUED}'))"
    entries = (entry for page in catalog.urls.scan(condition) for _, entry in page)
    for name, of_host in itertools.groupby(entries, lambda entry: host_of(entry.url)):
        state = catalog.hosts.get(name)
        assert state is not None
        if settings.for_host(name).forms:
            post(_take_up(catalog, archive, scope, state, of_host))
        else:
            _withdraw(catalog, state, of_host)


def _take_up(
    catalog: Catalog, archive: ArchiveReader, scope: Scope, state: HostState, entries: Iterable[Entry]
) -> list[Offer]:
    from rorqual.engine.features.forms.host_forms import HostForms, Surroundings

    settings = scope.settings.for_host(state.name)

    @lru_cache(maxsize=16)
    def robots(origin: str) -> Robots | None:
        file = catalog.robots.get(robots_url(origin))
        return Robots(file.body, settings.user_agent, f"{origin}/") if file and file.body else None

    def entry_at(url: str) -> Entry | None:
        return None if url in reopened else catalog.urls.get(url)  # Their rows change when the mail is read.

    of_traps, _, of_forms = (state.notes or "").partition(NOTES_DIVIDER)
    forms = HostForms(state.name, settings, of_forms)
    around = Surroundings(scope, entry_at, robots)
    reopened: dict[str, Offer] = {}
    reopened |= {offer.url: offer for offer in forms.reopen(around)}
    for entry in entries:
        logged = catalog.captures.one(entry.capture)
        if logged and logged.capture.warc and "html" in (logged.capture.content_type or ""):
            capture = catalog.captures.response_of(logged.capture)
            with contextlib.suppress(DamagedRecord):  # For `verify` to report.
                start = body.beginning(archive.head(capture), archive.payload(capture), MAX_READ_SIZE)
                forms.read(entry, capture, catalog.captures.links(capture.link_set), start, around)
    offers = [*reopened.values(), *forms.offers(around)]
    state.notes = of_traps + NOTES_DIVIDER + forms.notes()
    catalog.hosts.save([state])
    return offers


def _withdraw(catalog: Catalog, state: HostState, entries: Iterable[Entry]) -> None:
    waiting = [entry for entry in entries if entry.reason == "form" and entry.outcome == QUEUED and not entry.capture]
    for entry in waiting:
        entry.outcome = "no-forms"
    if waiting:
        catalog.urls.save((state.id, entry) for entry in waiting)
        catalog.hosts.recount(state.id)
