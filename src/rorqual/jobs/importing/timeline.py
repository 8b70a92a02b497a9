"""Finding a capture's place in its URL's history, whatever the order in which captures come."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rorqual.jobs.importing.visits import ArchivedVisit, record_id_in, time_in, url_in
from rorqual.model.outcomes import NOT_ADMITTED, QUEUED, WHOLE
from rorqual.model.records import UNLINKED, UNREACHED, Capture, Entry, Logged, RobotsFile
from rorqual.model.request_key import is_custom
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy.history import is_conclusive
from rorqual.policy.urls import host_of
from rorqual.policy.validators import validator
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.imports import Imports, key_of
from rorqual.store.catalog.queries.importing import captures_with_payload, robots_captures

_TICK = 0.002  # Records have their time to the millisecond, and a crawl's captures more exactly.


class Arrival(NamedTuple):
    capture: Capture
    run: int
    role: Role  # As it was requested. The capture has the role that its content showed.
    reason: Reason | str
    stated_digest: bytes | None = None


class Timeline:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._captures = catalog.captures
        self._imports = Imports(catalog.database)

    def has(self, url: str, time: float, record_id: str) -> bool:
        return self.capture_of(url, time, record_id) is not None

    def capture_of(self, url: str, time: float, record_id: str) -> Logged | None:
        """The capture that this very record is already."""
        found = self._named(key_of("id", record_id), time - _TICK)
        if not found:
            robots = self._captures.one(self._crawled_robots.get(record_id)) if url.endswith("robots.txt") else None
            found = [*self._between(url, time - _TICK, time + _TICK), *filter(None, [robots])]
        same = (each for each in found if (each.capture.url, each.capture.record_id) == (url, record_id))
        return next((each for each in same if abs(each.capture.time - time) < _TICK), None)

    def has_imported(self, captures: Sequence[Capture]) -> bool:
        """Whether the collection already has any of these."""
        keys = [key_of("id", capture.record_id) for capture in captures]
        known = self._imports.known(keys)
        suspects = (capture for capture, key in zip(captures, keys, strict=True) if key in known)
        return any(self.has(each.url, each.time, each.record_id or "") for each in suspects)

    def original_of(
        self, visit: ArchivedVisit, *, may_infer: bool, is_readable: Callable[[Capture], bool]
    ) -> Logged | None:
        """The capture with the response that a revisit repeats."""
        for logged in self._candidates(visit, may_infer):
            capture = logged.capture
            is_whole = capture.outcome in WHOLE or (visit.file and capture.warc)  # Even a forgotten one, in place.
            if (
                is_whole
                and (not visit.is_not_modified or (capture.url == visit.key and capture.has_content))
                and (visit.file or is_readable(capture))
            ):
                return logged
        return None

    def add(self, arrivals: Sequence[Arrival], ids: Sequence[int]) -> None:
        """Give new captures their places and their URLs' rows, inside the caller's transaction."""
        hosts = self._catalog.hosts.identify({host_of(each.capture.url) for each in arrivals})
        by_host: dict[str, list[str]] = {}
        for each in arrivals:
            by_host.setdefault(host_of(each.capture.url), []).append(each.capture.url)
        rows = {
            row.url: row for name, urls in by_host.items() for row in self._catalog.urls.find(hosts[name], name, urls)
        }
        names = []
        changed = {}
        for arrival, number in sorted(zip(arrivals, ids, strict=True), key=lambda pair: _order(pair[0].capture)):
            capture = arrival.capture
            keys = [key_of("id", capture.record_id)]
            if capture.outcome == "forgotten":
                pass
            elif capture.role == Role.ROBOTS:
                self._add_robots(capture, number)
            else:
                entry = self._row_for(arrival, rows)
                self._link(entry, capture, number)
                changed[entry.url] = entry
                keys.append(key_of("url", entry.url))
            if arrival.stated_digest and arrival.stated_digest != capture.payload_digest:
                keys.append(key_of("digest", arrival.stated_digest))
            names += [(key, capture.time, number) for key in keys]
        self._imports.name(sorted(names))
        self._catalog.urls.save((hosts[host_of(url)], entry) for url, entry in changed.items())

    @cached_property
    def _crawled_robots(self) -> dict[str | None, int]:
        """By record id. They are in no history, as robots.txt has no row."""
        return {each.capture.record_id: each.id for each in robots_captures(self._catalog)}

    def _row_for(self, arrival: Arrival, rows: dict[str, Entry]) -> Entry:
        key = arrival.capture.url
        role = arrival.role
        if (entry := rows.get(key)) and entry.capture and {entry.role, role} == set(DOCUMENTS) and not is_custom(key):
            key = f"{key}#{role}"
            entry = rows.get(key) or self._catalog.urls.get(key)
        if entry is None or (entry.outcome in NOT_ADMITTED and not entry.capture):
            depth = UNLINKED if arrival.reason == Reason.IMPORT else UNREACHED
            entry = Entry(key, role, arrival.reason, depth, 0, None, outcome="", attempts=1)
        elif entry.outcome in NOT_ADMITTED:
            entry.reason = arrival.reason
        rows[key] = entry
        return entry

    def _link(self, entry: Entry, capture: Capture, number: int) -> None:
        later = None
        earlier = None
        for logged in self._back_from(entry, capture.time + _TICK):
            if _order(logged.capture) <= _order(capture):
                earlier = logged
                break
            later = logged
        if earlier:
            self._captures.set_previous(number, earlier.id)
        if later:
            self._captures.set_previous(later.id, number)
            return
        entry.capture = number
        entry.status = capture.status
        if entry.outcome != QUEUED:
            entry.outcome = capture.outcome
            entry.detail = capture.detail

    def _add_robots(self, capture: Capture, number: int) -> None:
        """It is kept as a page. No crawl goes by it, since it may be years old."""
        robots = self._catalog.robots
        known = robots.get(capture.url)
        newest = self._captures.one(robots.capture_of(capture.url))
        if newest is None or _order(newest.capture) < _order(capture):
            robots.save([(known or RobotsFile(capture.url, 0.0), number)])

    def _candidates(self, visit: ArchivedVisit, may_infer: bool) -> Iterator[Logged]:
        fields = visit.fields
        digest = visit.stated_digest
        record_id = record_id_in(fields.get("warc-refers-to", ""))
        time = time_in(fields.get("warc-refers-to-date", ""))
        if record_id:
            yield from self._named(key_of("id", record_id))
        if visit.file:
            return
        if digest and not visit.is_not_modified:
            yield from captures_with_payload(self._catalog, digest)
            yield from self._named(key_of("digest", digest))
        if time:
            url = url_in(fields.get("warc-refers-to-target-uri", "")) or visit.url
            near = self._between(url, math.floor(time), math.floor(time) + 1)
            yield from sorted(near, key=lambda each: (abs(each.capture.time - time), not each.capture.has_content))
        elif may_infer and visit.is_not_modified and not record_id:
            history = self._back_from(self._catalog.urls.get(visit.key), visit.time + _TICK)
            answers = (each for each in history if each.capture.time <= visit.time and is_conclusive(each.capture))
            last = next(answers, None)
            etag = validator(visit.head, "etag") if visit.head else None
            if last and (not etag or not last.capture.etag or etag == last.capture.etag):
                yield last

    def _between(self, url: str, start: float, end: float) -> Iterator[Logged]:
        for logged in self._back_from(self._catalog.urls.get(url), end):
            if logged.capture.time < start:
                return
            if logged.capture.time < end:
                yield logged

    def _back_from(self, entry: Entry | None, time: float) -> Iterator[Logged]:
        """A history from that time back, or from later. The index saves walking a long one from its end."""
        if entry is None or entry.capture is None:
            return
        later = self._named(key_of("url", entry.url), time, limit=1)
        logged = later[0] if later and later[0].capture.outcome != "forgotten" else self._captures.one(entry.capture)
        while logged:
            yield logged
            logged = self._captures.one(logged.capture.previous)

    def _named(self, key: bytes, since: float = 0.0, limit: int = 8) -> list[Logged]:
        ids = self._imports.named(key, since, limit)
        return list(self._captures.get(ids).values()) if ids else []


def _order(capture: Capture) -> tuple[float, bool, str]:
    """Many tools give whole seconds. Within one, a page counts as later than a redirect to it."""
    return capture.time, capture.has_content, capture.record_id or ""
