"""Removing pages from every view, and keeping them out."""

import time
from collections.abc import Sequence

from rorqual.engine.job import PARDONS
from rorqual.engine.supervisor.recovery.notes import write_note
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Capture, Entry
from rorqual.policy.scope import AND_ALL_UNDER, Forgotten
from rorqual.policy.variants import plain
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.captures import Logged
from rorqual.store.catalog.queries.maintenance import captures_between, drop_unused_links
from rorqual.store.storage import Storage

_TOMBSTONE = "removed by `rorqual forget`"


def forget(storage: Storage, names: Sequence[str]) -> int:
    """Names are those of `Forgotten`. Returns how many stored pages were removed."""
    catalog = storage.catalog
    now = time.time()
    gone = Forgotten(names)
    run = catalog.runs.last()
    extents = write_note(storage, [("forget", name) for name in names])
    with catalog.transaction():
        catalog.warcs.extend(extents)
        for name in names:
            catalog.tombstones.add(name, now)
            _forget_rows(catalog, name, gone)
        starts = [name.removesuffix(AND_ALL_UNDER) for name in names]
        lowest = min(starts)
        highest = max(start + "\x7f" for start in starts)
        found = [each for each in captures_between(catalog, lowest, highest) if each.capture.url in gone]
        catalog.captures.replace(map(_blanked, found))
        roles = {each.capture.url: each.capture.role for each in found}
        for url in roles:
            catalog.items.replace(url, ())
            catalog.robots.drop(url)
        tombstones = [Capture(url, role, now, "forgotten", _TOMBSTONE) for url, role in roles.items()]
        catalog.captures.append(run.id if run else 1, tombstones, {})
        catalog.claims.forget(gone)
        catalog.log.mark_rewritten()
        drop_unused_links(catalog)
    return len(roles)


def remember(storage: Storage, names: Sequence[str]) -> None:
    """Let the next crawl or pull bring these again."""
    catalog = storage.catalog
    extents = write_note(storage, [("unforget", name) for name in names])
    with catalog.transaction():
        catalog.warcs.extend(extents)
        for name in names:
            catalog.tombstones.remove(name)
        for feeder in filter(lambda each: each.collection, catalog.sources.all()):
            feeder.start_over()
            catalog.sources.save(feeder)
        catalog.facts.take_numbers(PARDONS)
        catalog.log.mark_rewritten()  # The links to them show again.


def _forget_rows(catalog: Catalog, name: str, gone: Forgotten) -> None:
    was_queued = set()
    for host, entry in catalog.urls.starting_with(name.removesuffix(AND_ALL_UNDER)):
        if plain(entry.url) in gone:
            was_queued |= {host} if entry.outcome == QUEUED else set()
            catalog.urls.save([(host, Entry(*entry.as_offer()[:6], outcome="forgotten"))])
    for host in was_queued:
        catalog.hosts.recount(host)


def _blanked(logged: Logged) -> Logged:
    """All that stays of a capture is where its bytes are, for a later purge."""
    old = logged.capture
    places = {name: getattr(old, name) for name in ("warc", "start", "length", "body_warc", "body_start")}
    return logged._replace(capture=Capture(old.url, old.role, old.time, "forgotten", **places))
