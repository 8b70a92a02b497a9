"""The second half of a capture: read a decoded response for its links and facts."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rorqual.engine.capture.decoding import Decoded, Fetched
from rorqual.engine.capture.guard import ReadGuard
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Capture, Link, Reading, Verdict
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import is_route, url_of
from rorqual.model.vocabulary import LinkKind, Role
from rorqual.policy import cache_busters
from rorqual.policy.routes import route_in
from rorqual.policy.urls import resolve
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document, Reader
from rorqual.read.html.places import without_own_headings
from rorqual.read.references import Reference
from rorqual.read.response import read_response

# Packs a document's links for the next commit, and returns the key that its capture has as `link_set`.
KeepLinks = Callable[[Sequence[Link]], bytes | None]

_UNREADABLE = Verdict("reader-error", "reading it crashed or hung a worker, more than once")


class Archived(NamedTuple):
    """Where a response's records are, in the fields of `Capture`."""

    record_id: str | None = None
    warc: str | None = None
    start: int | None = None
    length: int | None = None
    body_warc: str | None = None
    body_start: int | None = None
    dom_back: int | None = None
    screenshot_back: int | None = None


UNARCHIVED = Archived()


class Captured(NamedTuple):
    """A page that is as it was has no document, and no links: they have been followed."""

    capture: Capture
    document: Document | None = None
    links: tuple[Link, ...] = ()
    dates: tuple[tuple[str, str], ...] = ()  # As in `Reading`.

    @property
    def body(self) -> bytes:
        return self.document.body if self.document else b""


class ReadSoFar(NamedTuple):
    """What the readers have found in a document so far."""

    reading: Reading
    role: Role  # A reader may find that it is not what it was fetched as.
    problem: Verdict | None
    awaits: bool = False  # Another document, without which its links are not all known.


class ExtraReader:
    """A feature's part in reading. It runs after the ordinary reader."""

    def decoded_limit(self, fetched: Fetched) -> int:
        """The size up to which a body may be decoded for it, if that is more than the settings allow."""
        return 0

    def read(self, fetched: Fetched, document: Document, found: ReadSoFar, guard: ReadGuard) -> ReadSoFar:
        return found


class Readers:
    def __init__(
        self, own: Sequence[Reader], extra: Sequence[ExtraReader], guard: ReadGuard, keep_links: KeepLinks
    ) -> None:
        self.own = own  # The user's, which are asked before ours.
        self.extra = extra
        self._guard = guard
        self._keep_links = keep_links

    def read(self, decoded: Decoded, archived: Archived) -> Captured:
        fetched, capture, _, _, document = decoded
        rendering = fetched.rendering
        if document is None:
            return Captured(capture._replace(**archived._asdict()) if archived.warc else capture)
        if rendering is None:
            found = self._find(fetched, document)
        elif rendering.dom is None:
            capture = capture._replace(outcome="render-error", detail=rendering.detail)
            found = self._find(fetched, document)
        else:
            return self._read_dom(decoded, document, rendering, archived)
        return self._captured(capture, document, found, archived)

    def _find(self, fetched: Fetched, document: Document) -> ReadSoFar:
        found = self._read_ordinarily(fetched, document)
        for reader in self.extra:
            found = reader.read(fetched, document, found, self._guard)
        return found

    def _captured(self, capture: Capture, document: Document, found: ReadSoFar, archived: Archived) -> Captured:
        reading, role, problem, awaits = found
        if problem is None and (capture.size or 0) > MAX_READ_SIZE and reading.links and role != Role.DATA:
            problem = Verdict("too-large-to-read", f"more than {MAX_READ_SIZE:,} bytes")
        if problem and capture.outcome == FETCHED:  # What went wrong first is what counts.
            capture = capture._replace(outcome=problem.outcome, detail=problem.detail)
        # All in one go, as each copy of a capture takes microseconds.
        capture = capture._replace(
            role=role,
            location=redirect_target(reading.links),
            content_type=reading.proper_type or capture.content_type,
            encoding=reading.encoding,
            title=reading.title,
            description=reading.description,
            keywords=reading.keywords,
            language=reading.language,
            canonical=reading.canonical,
            robots=reading.robots or None,
            awaits=awaits,
            link_set=None if role == Role.ROBOTS else self._keep_links(reading.links),
            record_id=archived.record_id,
            warc=archived.warc,
            start=archived.start,
            length=archived.length,
            body_warc=archived.body_warc,
            body_start=archived.body_start,
            dom_back=archived.dom_back,
            screenshot_back=archived.screenshot_back,
        )
        return Captured(capture, document, reading.links, reading.dates)

    def _read_ordinarily(self, fetched: Fetched, document: Document) -> ReadSoFar:
        head = fetched.exchange.head
        assert head is not None
        role = document.role
        if document.url in self._guard.unreadable:
            return ReadSoFar(Reading(), role, _UNREADABLE)
        own = self.own
        if role == Role.ROBOTS:  # Only a redirect is of interest here.
            document = document._replace(body=b"")
            own = ()
        reading = self._guard.run(document, lambda: read_response(head, document, own))
        if isinstance(reading, Verdict):
            return ReadSoFar(Reading(), role, reading)
        return ReadSoFar(reading, role, Verdict(reading.problem) if reading.problem else None)

    def _read_dom(self, decoded: Decoded, document: Document, rendering: Rendering, archived: Archived) -> Captured:
        """All routes of an app have one body, so it is the DOM's digest that tells pages and versions apart."""
        assert rendering.dom is not None
        base = resolve(rendering.address) or document.url
        dom = document._replace(url=base, body=rendering.dom, media_type="text/html", charset="utf-8", is_rendered=True)
        capture = decoded.capture._replace(outcome=FETCHED, detail=None, digest=hashlib.sha256(rendering.dom).digest())
        captured = self._captured(capture, dom, self._find(decoded.fetched, dom), archived)
        linker = document.linker()
        for url in rendering.routes:
            linker.add(url)
        for url in rendering.requests:
            if not cache_busters.may_have_one(url.partition("?")[2]):  # It would be another link at every visit.
                linker.add(Reference(url, LinkKind.ASSET))
        address = base + route_in(rendering.address)
        links = tuple(dict.fromkeys((*captured.links, *linker.links)))
        links = without_own_headings(links, address, rendering.dom)[: document.settings.max_links]
        capture = captured.capture
        capture = capture._replace(
            detail=capture.detail or rendering.detail,
            canonical=_canonical(capture, address),
            link_set=self._keep_links(links),
        )
        return captured._replace(capture=capture, links=links)


def _canonical(capture: Capture, address: str) -> str | None:
    """Of a rendered page, whose tab ended at `address`."""
    if capture.role == Role.PROBE:
        return address  # Where an app sends those who ask for what it lacks is a real page.
    # All routes have their app's head, and a canonical URL has no fragment.
    return None if is_route(capture.url) and capture.canonical == url_of(capture.url) else capture.canonical


def redirect_target(links: tuple[Link, ...]) -> str | None:
    """Where the Location header leads. A refresh has a `rel`."""
    return links[0].target if links and links[0].kind == LinkKind.REDIRECT and not links[0].rel else None
