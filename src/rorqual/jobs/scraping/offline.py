"""Running callbacks again over the archive. It is the crawl's own runner, on the log from its start."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from rorqual.jobs.scraping.loop_caller import AnyCaller
from rorqual.jobs.scraping.options import CallOptions
from rorqual.jobs.scraping.results import CURSOR, offer_for
from rorqual.jobs.scraping.route_wants import moves_of
from rorqual.jobs.scraping.runner import CallbackRunner
from rorqual.jobs.scraping.withdrawal import withdraw
from rorqual.model.request_key import RequestKey, address_of, is_route
from rorqual.model.text import plural
from rorqual.model.vocabulary import Reason
from rorqual.model.wants import Want
from rorqual.policy.scope import Scope
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.wants import WantRow, WantState
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Callback, Source

_REMEDY = (
    "a crawl with this callback makes the new ones, retry_failed=True those that failed, and why(url) tells of each."
)

log = logging.getLogger("rorqual")


@dataclass(frozen=True)
class Scraped:
    pages: int  # The calls that were made.
    items: int
    failures: int
    missing: list[str]  # The requests that the archive lacks: a URL, or a method and a URL.


def scrape(reader: Storage, scope: Scope, on_page: Callback, options: CallOptions) -> Scraped:
    """All in one transaction, so that readers see the old items until the end, and a failure changes nothing.

    That has a connection of its own, since it would keep callbacks in other threads from reading.
    """
    source = Source(reader.catalog, reader.archive)
    with Storage(reader.location) as storage, storage.writing(), storage.catalog.transaction(), ExitStack() as stack:
        catalog = storage.catalog
        catalog.items.clear()
        catalog.wants.drop_all()
        catalog.facts.set(CURSOR, 0)
        caller = AnyCaller(stack, options.max_callbacks)
        caller.check(on_page)
        runner = CallbackRunner(
            storage, scope, on_page, caller, skips_errors=options.skips_errors, offline_source=source
        )
        stack.callback(runner.cancel)
        _run(runner)
        _give_back_to_on_page(catalog)
        _run(runner)
        runner.finish()
        withdraw(catalog, {row.want.url for row in catalog.wants.in_state(WantState.DROPPED)})
        catalog.wants.delete_needless()
        scraped = Scraped(runner.calls, catalog.items.count(), runner.failures, _mark_missing(catalog, scope))
    if scraped.missing:
        lack = f"The archive lacks {plural(len(scraped.missing), 'request')}, such as {scraped.missing[0]}"
        log.warning("%s; %s", lack, _REMEDY, extra={"event": "missing-requests"})
    return scraped


def _run(runner: CallbackRunner) -> None:
    while not runner.advance(lambda: False):
        pass


def _give_back_to_on_page(catalog: Catalog) -> None:
    """Pages that the crawl found by itself, and that only an earlier program asked for."""
    for dropped in _in_batches(catalog.wants.in_state(WantState.DROPPED)):
        keys = [row.want.url for row in dropped]
        rows = catalog.wants.of_requests(keys)
        unwanted = [
            WantRow(Want.of(key), WantState.DUE, entry.via, entry.depth)
            for key, entry in catalog.urls.get_many(keys).items()
            if entry.reason not in (Reason.FOLLOW, Reason.SEED)
            and not any(row.state.is_living or row.want.is_plain for row in rows[key])
        ]
        catalog.wants.add(unwanted)


def _mark_missing(catalog: Catalog, scope: Scope) -> list[str]:
    missing: dict[str, None] = {}
    for rows in _in_batches(catalog.wants.in_state(WantState.SETTLED)):
        entries = catalog.urls.get_many(row.want.url for row in rows)
        answered = {key for key, entry in entries.items() if catalog.captures.last_answer(entry.capture)}
        moves = moves_of(catalog, [row.want.url for row in rows if is_route(row.want.url)])
        answered.update(key for key, move in moves.items() if move)
        lacking = [row for row in rows if row.want.url not in answered and not scope.refusal(offer_for(row))]
        catalog.wants.set_state([row.want.id for row in lacking], WantState.MISSING)
        missing |= dict.fromkeys(row.want.url for row in lacking)
    keys = map(RequestKey.parse, missing)
    return [address_of(str(key)) if key.method == "GET" else f"{key.method} {key.url}" for key in keys]


def _in_batches(rows: Iterator[WantRow]) -> Iterator[list[WantRow]]:
    while batch := list(itertools.islice(rows, 500)):
        yield batch
