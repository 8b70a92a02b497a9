"""Committing what callbacks gave: their items, the wants and requests that they made, and how far they have come."""

import logging
import math
import traceback
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rorqual.engine.supervisor.quick_commits import quick_commit
from rorqual.jobs.scraping.agenda import goes_to_on_page, is_a_page
from rorqual.jobs.scraping.calling import Harvest
from rorqual.jobs.scraping.withdrawal import withdraw
from rorqual.model.records import Entry, Logged, Offer
from rorqual.model.request_key import address_of, is_route, is_unsafe, url_of
from rorqual.model.text import printable
from rorqual.model.vocabulary import Reason, Role
from rorqual.model.wants import Want
from rorqual.policy.scope import Scope
from rorqual.store.catalog.items import FailedCall
from rorqual.store.catalog.wants import WantRow, WantState
from rorqual.store.storage import Storage

CURSOR = "callback_cursor"
HAS_ORPHANS = "callback_orphans"  # A fact: a call has given up a want, which may now have no maker.
_REMEMBERED = 70_000
_REPEATED_POST = (
    "A callback asked again for the POST to %s that led to it, which is sent once; add a field that differs."
)

log = logging.getLogger("rorqual")


class _PassedPage(NamedTuple):
    """One that the log has gone past."""

    entry: Entry
    answer: Logged


class Results:
    """Offline, no request is made: a want without an answer is left for the next crawl."""

    def __init__(self, storage: Storage, scope: Scope, *, is_offline: bool) -> None:
        self._storage = storage
        self._catalog = storage.catalog
        self._scope = scope
        self._is_offline = is_offline
        # The least depth from which each has been committed. Most links are menus.
        self._followed: dict[Want, int] = {}

    def commit(self, harvests: Sequence[Harvest], cursor: int, position: int) -> None:
        """`position` is how far the log has been handed out, so a page before it will not come by itself."""
        catalog = self._catalog
        whole = [harvest for harvest in harvests if harvest.error is None]
        followed = self._drop_repeats(whole)
        failed = {each.delivery.want: _failure(each.delivery.want, each.error) for each in harvests if each.error}
        with quick_commit(self._storage):
            catalog.items.replace({harvest.delivery.want: harvest.items for harvest in whole})
            catalog.items.add_failures(list(failed.values()))
            catalog.wants.settle([harvest.delivery.want.id for harvest in harvests if harvest.delivery.is_asked_for])
            self._add_wants(whole, position)
            catalog.requests.put(spec for harvest in whole for spec in harvest.requests.values())
            if not self._is_offline:
                self._post(offer for harvest in whole for offer in _offers(harvest))
            catalog.facts.set(CURSOR, cursor)
        if len(self._followed) > _REMEMBERED:
            self._followed.clear()
        self._followed |= followed

    def ask_for(self, rows: Sequence[WantRow]) -> None:
        """Due wants whose pages are not at hand."""
        with quick_commit(self._storage):
            self._catalog.wants.settle([row.want.id for row in rows])
            if not self._is_offline:
                self._post(map(offer_for, rows))

    def drop_orphans(self) -> None:
        catalog = self._catalog
        if catalog.facts.get(HAS_ORPHANS):
            with catalog.transaction():
                orphans = catalog.wants.drop_orphans()
                catalog.items.delete(orphans)
                withdraw(catalog, {want.url for want in orphans})
                catalog.wants.delete_needless()
                catalog.facts.set(HAS_ORPHANS, False)

    def _drop_repeats(self, harvests: Sequence[Harvest]) -> dict[Want, int]:
        """Leave out the plain GETs that would change nothing. Returns the others, each with its page's depth."""
        followed: dict[Want, int] = {}
        for harvest in harvests:
            depth = harvest.delivery.entry.depth
            for want in list(harvest.wants):
                if min(followed.get(want, math.inf), self._followed.get(want, math.inf)) <= depth:
                    del harvest.wants[want]
                elif not (want.needs_maker or harvest.is_redirect or want.url in harvest.requests):
                    followed[want] = depth
        return followed

    def _post(self, offers: Iterable[Offer]) -> None:
        judged = [offer._replace(refusal=self._scope.refusal(offer)) for offer in _with_apps(offers)]
        self._catalog.inbox.post(judged, self._scope.settings)

    def _add_wants(self, harvests: Sequence[Harvest], position: int) -> None:
        catalog = self._catalog
        made = {want.id: want for harvest in harvests for want in harvest.wants}
        living = catalog.wants.living(list(made))
        entries = catalog.urls.get_many(want.url for want in made.values() if want.id not in living)
        passed = {key: page for key, entry in entries.items() if (page := self._passed(entry, position))}
        rows = []
        for harvest in harvests:
            self._drop_circles(harvest, [want for want in harvest.wants if want.url in passed], living)
            for want in harvest.wants:
                if want.id not in living:
                    rows += self._rows_for(want, harvest, passed.get(want.url), living)
        catalog.wants.add(rows)
        self._keep_apps_from_on_page(rows, position)
        by_maker = {each.delivery.want.id: [want.id for want in each.wants if want.needs_maker] for each in harvests}
        if catalog.wants.replace_made(by_maker):
            catalog.facts.set(HAS_ORPHANS, True)

    def _keep_apps_from_on_page(self, rows: Sequence[WantRow], position: int) -> None:
        """An app is fetched for its route's sake, and may turn out to be the page that was asked for."""
        catalog = self._catalog
        for app, row in {url_of(row.want.url): row for row in rows if is_route(row.want.url)}.items():
            entry = catalog.urls.get(app)
            if not (catalog.wants.has_any_of(app) or (entry and self._passed(entry, position))):
                catalog.wants.add([WantRow(Want.of(app, row.want.callback), WantState.ORPHANED, None, row.depth)])

    def _passed(self, entry: Entry, position: int) -> _PassedPage | None:
        answer = self._catalog.captures.last_answer(entry.capture)
        return _PassedPage(entry, answer) if answer and answer.id <= position else None

    def _drop_circles(self, harvest: Harvest, repeated: Sequence[Want], living: set[bytes]) -> None:
        """A context that counts its steps is always new, so pages that link to each other would be called for ever."""
        maker = harvest.delivery.want
        suspects = [want for want in repeated if not want.is_plain and want.id not in living]
        lineage = self._catalog.wants.lineage(maker.id) if suspects and not maker.is_plain else ()
        for want in suspects:
            if (want.url, want.callback) in lineage:
                del harvest.wants[want]
                if is_unsafe(want.url):
                    log.warning(_REPEATED_POST, printable(address_of(want.url)), extra={"event": "repeated-request"})

    def _rows_for(self, want: Want, harvest: Harvest, passed: _PassedPage | None, living: set[bytes]) -> list[WantRow]:
        """`passed` is the want's page, if the log has gone past it. What is returned is added to `living`."""
        offer = _offer(want, harvest)
        maker = None if harvest.delivery.want.is_plain else harvest.delivery.want.id
        state = WantState.DUE if passed else WantState.SETTLED
        gist = harvest.resubmissions.gists.get(want.url) if harvest.resubmissions else None
        row = WantRow(want, state, offer.via, offer.depth, maker, gist)
        rows = [row]
        plain = Want.of(want.url)
        if passed and plain.id not in living and self._went_to_on_page(*passed):
            # It keeps that call, so that a recrawl gives the same items.
            kept = WantRow(plain, WantState.SETTLED, passed.entry.via, passed.entry.depth)
            rows = [kept] if want.is_plain else [kept, row]
        living.update(each.want.id for each in rows)
        return rows

    def _went_to_on_page(self, entry: Entry, answer: Logged) -> bool:
        """Without a want that says so."""
        wants = self._catalog.wants
        state = wants.state_of(Want.of(entry.url).id)
        if state is not None and state.is_living:
            return False
        if not goes_to_on_page(entry, has_wants=wants.has_any_of(entry.url), had_plain_want=state is not None):
            return False
        return is_a_page(answer)


def offer_for(row: WantRow) -> Offer:
    return Offer(row.want.url, Role.PAGE, Reason.FOLLOW, row.depth, 0, row.via)


def _with_apps(offers: Iterable[Offer]) -> Iterator[Offer]:
    """A route gets its tab only once its app has had one."""
    for offer in offers:
        if is_route(offer.url):
            yield offer._replace(url=url_of(offer.url))
        yield offer


def _offer(want: Want, harvest: Harvest) -> Offer:
    entry = harvest.delivery.entry
    if harvest.is_redirect:
        return Offer(want.url, Role.PAGE, Reason.FOLLOW, entry.depth, entry.hops + 1, address_of(entry.url))
    return Offer(want.url, Role.PAGE, Reason.FOLLOW, entry.depth + 1, 0, address_of(entry.url))


def _offers(harvest: Harvest) -> Iterable[Offer]:
    """A callback's requests for itself, as for a list's next page, go first: they bring the work that comes after."""
    wants = sorted(harvest.wants, key=lambda want: want.callback != harvest.delivery.want.callback)
    if harvest.is_redirect:  # Only the worker knows whether a body may go on to the new place.
        wants = [want for want in wants if want.url == address_of(want.url)]
    return {want.url: _offer(want, harvest) for want in wants}.values()


def _failure(want: Want, error: BaseException) -> FailedCall:
    summary = "".join(traceback.format_exception_only(error)).partition("\n")[0]
    whole = "".join(traceback.format_exception(error))
    return FailedCall(want, _storable(summary), _storable(whole))


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
