"""Removing pages from every view, and keeping them out."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from rorqual.engine.job import READMISSIONS
from rorqual.engine.supervisor.recovery import crash
from rorqual.engine.supervisor.recovery.notes import write_note
from rorqual.jobs.maintenance.purge import Purge
from rorqual.model.errors import UsageError
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.wants import Want
from rorqual.policy.routes import typed_address
from rorqual.policy.scope import AND_ALL_UNDER, Forgotten
from rorqual.store import settings_file
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.owed import Owed
from rorqual.store.catalog.queries.maintenance import captures_between, drop_unused_links
from rorqual.store.catalog.wants import WantState
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage
from rorqual.views.reports import why

_TOMBSTONE = "removed by `rorqual forget`"


class Removal(NamedTuple):
    forgotten: int
    purged: int


def forget(storage: Storage, urls: Sequence[str], *, prefix: bool, purge: bool) -> Removal:
    names = _tombstone_names(storage, urls, prefix)
    with _between_files(storage):
        forgotten = remove_pages(storage, names) if names else 0
        crash.finish_files(storage)
        storage.index_folder.drop_all()
        purged = Purge(storage, settings_file.settings(storage.folder.settings)).run() if purge else 0
    return Removal(forgotten, purged)


def unforget(storage: Storage, urls: Sequence[str], *, prefix: bool) -> None:
    names = _tombstone_names(storage, urls, prefix)
    known = storage.catalog.tombstones.names()
    if unknown := next((name for name in names if name not in known), None):
        raise UsageError(f"{unknown} was not forgotten under that name; these were: {' '.join(known[:10]) or 'none'}.")
    with _between_files(storage):
        _remove_tombstones(storage, names)
        crash.finish_files(storage)


def _tombstone_names(storage: Storage, urls: Sequence[str], prefix: bool) -> list[str]:
    catalog = storage.catalog
    scope = catalog.scope(settings_file.settings(storage.folder.settings))
    names = []
    for url in map(typed_address, urls):
        if url.endswith("/*") and "?" not in url and not catalog.urls.get(url):
            names.append(url[:-1] + AND_ALL_UNDER)
        elif prefix:
            names.append(url + AND_ALL_UNDER)
        else:
            names.append(why.stored_form(catalog, scope, url))
    return names


@contextmanager
def _between_files(storage: Storage) -> Iterator[None]:
    """Be the only writer, with every file sealed. A rebuild then knows which records came before the change."""
    with storage.writing(), storage_errors(storage.folder):
        crash.after_crash(storage)
        crash.finish_files(storage, seals_all=True)
        yield


def remove_pages(storage: Storage, names: Sequence[str]) -> int:
    """Names are those of `Forgotten`. Returns how many stored pages were removed."""
    catalog = storage.catalog
    now = time.time()
    gone = Forgotten(names)
    run = catalog.runs.last()
    extents = write_note(storage, [(NoteKind.FORGET, name) for name in names])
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
            catalog.robots.drop(url)
        _forget_scraped(catalog, gone, roles)
        tombstones = [Capture(url, role, now, "forgotten", _TOMBSTONE) for url, role in roles.items()]
        catalog.captures.append(run.id if run else 1, tombstones, {})
        catalog.claims.forget(gone)
        catalog.requests.forget(gone)
        Owed(catalog.database).forget(gone)
        catalog.log.mark_rewritten()
        drop_unused_links(catalog)
    return len(roles)


def _forget_scraped(catalog: Catalog, gone: Forgotten, stored: Iterable[str]) -> None:
    """The pages' items, and those of the calls that only they asked for, whose contexts came from them."""
    keys = {key for key in (*stored, *catalog.items.requests(), *catalog.wants.requests()) if key in gone}
    wants = [row.want for rows in catalog.wants.of_requests(list(keys)).values() for row in rows]
    calls = [*map(Want.of, keys), *wants]
    catalog.wants.replace_made({want.id: () for want in calls})
    catalog.items.delete([*calls, *catalog.wants.drop_orphans()])


def _remove_tombstones(storage: Storage, names: Sequence[str]) -> None:
    """Let the next crawl or pull bring these again."""
    catalog = storage.catalog
    extents = write_note(storage, [(NoteKind.UNFORGET, name) for name in names])
    with catalog.transaction():
        catalog.warcs.extend(extents)
        for name in names:
            catalog.tombstones.remove(name)
        for upstream in filter(lambda each: each.collection, catalog.sources.all()):
            upstream.start_over()
            catalog.sources.save(upstream)
        catalog.facts.take_numbers(READMISSIONS)
        restored = Forgotten(names)
        wanted = catalog.wants.of_requests([key for key in catalog.wants.requests() if key in restored])
        living = [row.want.id for rows in wanted.values() for row in rows if row.state.is_living]
        catalog.wants.set_state(living, WantState.MISSING)
        catalog.log.mark_rewritten()  # Indexes start again, so that the links to these pages come back.


def _forget_rows(catalog: Catalog, name: str, gone: Forgotten) -> None:
    was_queued = set()
    for host, entry in catalog.urls.starting_with(name.removesuffix(AND_ALL_UNDER)):
        if entry.url in gone:
            if entry.outcome == QUEUED:
                was_queued.add(host)
            catalog.urls.save([(host, Entry(*entry.as_offer()[:6], outcome="forgotten"))])
    for host in was_queued:
        catalog.hosts.recount(host)


def _blanked(logged: Logged) -> Logged:
    """All that stays of a capture is where its bytes are, for a later purge."""
    old = logged.capture
    places = {name: getattr(old, name) for name in ("warc", "start", "length", "body_warc", "body_start")}
    return logged._replace(capture=Capture(old.url, old.role, old.time, "forgotten", **places))
