"""Reading an archived exchange as a crawl reads a fresh one, so that both give the same facts and links."""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rorqual.engine.capture.reading import Capturer
from rorqual.engine.features.data.stored_pages import stored_contexts
from rorqual.engine.job import Job
from rorqual.engine.worker.archiver import Archiver
from rorqual.engine.worker.pending import Pending
from rorqual.model.http import Exchange
from rorqual.model.records import Capture, Link, Place
from rorqual.model.rendering import Rendering
from rorqual.policy.robots import robots_url
from rorqual.policy.urls import host_of, origin_of
from rorqual.process.watchdog import Watchdog, note_path
from rorqual.store.archive.writer import WarcWriter
from rorqual.store.catalog import link_sets
from rorqual.store.catalog.captures import Logged
from rorqual.store.storage import Storage

_ASSET_TYPES = ("image/", "font/", "audio/", "video/", "text/css", "application/font", "application/x-font")


class ArchivedReader:
    """Its captures have no place in the archive yet. Their links gather in `packed_links`."""

    def __init__(self, job: Job, storage: Storage, unreadable: set[str]) -> None:
        self.packed_links: dict[bytes, bytes] = {}
        packed = self.packed_links
        catalog = storage.catalog

        class Links(Pending):
            def store_links(self, links: Sequence[Link]) -> bytes | None:
                return link_sets.add(links, packed)

        watchdog = Watchdog(note_path(storage.folder.scratch, job.worker))
        contexts = stored_contexts(catalog, storage.archive)
        links = Links(catalog, storage.archive)
        self._archiver = Archiver(job, links, _Nowhere())
        self._capturer = Capturer(job, links, watchdog, unreadable, contexts)
        self._settings = lru_cache(256)(lambda host: dataclasses.replace(job.settings.for_host(host), dedupe=False))

    def read(
        self, exchange: Exchange, role: str, known: Logged | None = None, rendering: Rendering | None = None
    ) -> Capture:
        archived = self._archiver.archive(exchange, role, self._settings(host_of(exchange.url)), known, rendering)
        return self._capturer.capture(archived).capture


class _Nowhere(WarcWriter):
    def __init__(self) -> None:
        pass

    def append(self, parts: Iterable[bytes]) -> tuple[Place, int]:
        return Place("", 0), 0


def likely_role(exchange: Exchange) -> str:
    """Other tools do not say why they fetched a URL."""
    media_type = (exchange.head.media_type()[0] if exchange.head else None) or ""
    if exchange.url == robots_url(origin_of(exchange.url)):
        return "robots"
    return (
        "asset" if media_type.startswith(_ASSET_TYPES) or media_type.endswith(("javascript", "ecmascript")) else "page"
    )
