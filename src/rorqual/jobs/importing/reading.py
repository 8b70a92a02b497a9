"""Reading an archived exchange as a crawl reads a fresh one, so that both give the same facts and links."""

from functools import partial

from rorqual.engine.capture.capturer import Capturer
from rorqual.engine.capture.decoding import Fetched
from rorqual.engine.capture.guard import ReadGuard
from rorqual.engine.features import extra_readers
from rorqual.engine.job import Job
from rorqual.model.http import Exchange
from rorqual.model.records import Capture, Logged
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import captured_as
from rorqual.model.vocabulary import Role
from rorqual.policy.robots import robots_url
from rorqual.policy.urls import host_of, origin_of
from rorqual.process.watchdog import Watchdog, note_path
from rorqual.store.catalog import link_sets
from rorqual.store.storage import Storage

_ASSET_TYPES = ("image/", "font/", "audio/", "video/", "text/css", "application/font", "application/x-font")


class ArchivedReader:
    """Its captures have no place in the archive yet. Their links gather in `packed_links`."""

    def __init__(self, job: Job, storage: Storage, unreadable: set[str]) -> None:
        guard = ReadGuard(Watchdog(note_path(storage.folder.scratch, job.worker)), unreadable)
        self._settings = job.settings
        self.packed_links: dict[bytes, bytes] = {}
        keep_links = partial(link_sets.add, packed=self.packed_links)
        self._capturer = Capturer(job.readers, extra_readers(job.settings, storage), guard, keep_links)

    def read(
        self, exchange: Exchange, key: str, role: Role, known: Logged | None, rendering: Rendering | None
    ) -> Capture:
        settings = self._settings.for_host(host_of(exchange.url))
        fetched = Fetched(exchange, role, settings, rendering, key=captured_as(key))
        return self._capturer.capture(fetched, known).capture


def likely_role(exchange: Exchange, key: str) -> Role:
    """Other tools do not say why they fetched a URL."""
    if key == robots_url(origin_of(exchange.url)):
        return Role.ROBOTS
    media_type = (exchange.head.media_type()[0] if exchange.head else None) or ""
    is_asset = media_type.startswith(_ASSET_TYPES) or media_type.endswith(("javascript", "ecmascript"))
    return Role.ASSET if is_asset else Role.PAGE
