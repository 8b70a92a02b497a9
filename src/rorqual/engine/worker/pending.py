"""A worker's work since its last commit. It reaches the catalog whole or not at all."""

from collections.abc import Sequence

from rorqual.engine.worker.hosts.host import Host
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture, Entry, Link, Logged, Offer, Original, RefusedLinks, RobotsFile, Seed
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Role
from rorqual.store.archive.checker import RecordChecker
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog, link_sets
from rorqual.store.catalog.requests import name_of_request


class Pending:
    def __init__(self, catalog: Catalog, archive: ArchiveReader) -> None:
        self._catalog = catalog
        self._checker = RecordChecker(archive)
        self.clear()

    def clear(self) -> None:
        self.hosts: dict[Host, None] = {}
        self.outbox: list[Offer] = []
        self.refused: list[RefusedLinks] = []
        self.seeds: list[Seed] = []
        self.specs: dict[str, RequestSpec] = {}  # Of the requests that redirects have made.
        self.sent: dict[str, bool] = {}  # By key: the unsafe requests that are about to leave, or never did.
        self.inbox_rows: list[int] = []
        self.originals: dict[tuple[bytes, bytes], Original] = {}
        self.commit_soon = False  # Something waits for this commit.
        self._captures: list[Capture] = []
        self._link_sets: dict[bytes, bytes] = {}
        self._latest: dict[str, tuple[Entry, int]] = {}  # For each URL, the index of its last capture here.
        self._follows: dict[int, int] = {}  # For a capture's index, that of the URL's capture before it.
        self._robots: dict[str, tuple[RobotsFile, int]] = {}

    @property
    def has_work(self) -> bool:
        return bool(self.hosts or self.outbox or self.refused or self.inbox_rows)

    def touch(self, host: Host, entry: Entry) -> None:
        host.unsaved[entry.url] = entry
        self.hosts[host] = None

    def store_links(self, links: Sequence[Link]) -> bytes | None:
        return link_sets.add(links, self._link_sets)

    def log(self, entry: Entry, capture: Capture) -> None:
        if entry.url in self._latest:
            self._follows[len(self._captures)] = self._latest[entry.url][1]
        elif entry.capture:
            capture = capture._replace(previous=entry.capture)
        self._latest[entry.url] = entry, len(self._captures)
        self._captures.append(capture)
        entry.status = capture.status

    def log_robots(self, file: RobotsFile, capture: Capture) -> None:
        self._robots[file.url] = file, len(self._captures)
        self._captures.append(capture)

    def capture_of(self, entry: Entry) -> Capture | None:
        """The entry's latest capture, committed or not."""
        if entry.url in self._latest:
            return self._captures[self._latest[entry.url][1]]
        logged = self._catalog.captures.one(entry.capture)
        return logged.capture if logged else None

    def is_tried_in(self, run: int, entry: Entry) -> bool:
        """`run` is the one under way."""
        if entry.url in self._latest:
            return True
        logged = self._catalog.captures.one(entry.capture)
        return logged is not None and logged.run == run

    def good_copy(self, entry: Entry) -> Logged | None:
        """The entry's last committed answer, if that is a page in the archive which was read without trouble."""
        logged = self._catalog.captures.last_answer(entry.capture)
        is_good = logged and logged.capture.has_content and logged.capture.outcome == FETCHED and logged.capture.warc
        return logged if is_good else None

    def readable_copy(self, entry: Entry) -> Logged | None:
        """The good copy, if the archive still has it. Otherwise the page must be fetched whole."""
        copy = self.good_copy(entry)
        if copy and copy.capture.role == Role.ASSET and entry.role == Role.PAGE:
            return None  # It has become a page since, and the indexes would pass over a mere repeat.
        return copy if copy and self._checker.has_response(self.response_of(copy.capture)) else None

    def response_of(self, capture: Capture) -> Capture:
        return self._catalog.captures.response_of(capture)

    def links_of(self, capture: Capture) -> tuple[Link, ...]:
        packed = self._link_sets.get(capture.link_set or b"")
        return link_sets.unpack(packed) if packed else self._catalog.captures.links(capture.link_set)

    def spec_of(self, key: str) -> RequestSpec | None:
        return self.specs.get(key) or self._catalog.requests.get(key)

    def is_sent(self, key: str) -> bool:
        """Whether this unsafe request may have left."""
        return self.sent[key] if key in self.sent else self._catalog.requests.is_sent(key)

    def about_to_leave(self) -> list[bytes]:
        return [name_of_request(key) for key, is_sent in self.sent.items() if is_sent]

    def robots_file(self, url: str) -> RobotsFile | None:
        return self._robots[url][0] if url in self._robots else self._catalog.robots.get(url)

    def original(self, payload_digest: bytes, digest: bytes) -> Original | None:
        """A record with this payload that can be read."""
        if uncommitted := self.originals.get((payload_digest, digest)):
            return uncommitted
        stored = self._catalog.captures.originals(payload_digest, digest)
        return next((each for each in stored if self._checker.has_record(each.place, each.record_id)), None)

    def write(self, run: int, *, with_scores: bool = True) -> None:
        """Write captures and URL rows, inside the caller's transaction."""
        catalog = self._catalog
        ids = catalog.captures.append(run, self._captures, self._link_sets, self._follows)
        for entry, index in self._latest.values():
            entry.capture = ids[index]
        catalog.robots.save((file, ids[index]) for file, index in self._robots.values())
        unsaved = ((host.state.id, entry) for host in self.hosts for entry in host.unsaved.values())
        catalog.urls.save(unsaved, with_scores=with_scores)
        for host in self.hosts:
            host.unsaved = {}
        if self.specs or self.sent:
            catalog.requests.put(self.specs.values())
            catalog.requests.mark_sent(self.about_to_leave())
            catalog.requests.mark_unsent(name_of_request(key) for key, is_sent in self.sent.items() if not is_sent)
        catalog.seeds.add(self.seeds)
        catalog.inbox.delete(self.inbox_rows)
