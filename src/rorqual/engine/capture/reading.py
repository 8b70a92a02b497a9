"""The second step from an exchange to a capture: read it for links and facts."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from rorqual.engine.features.data.stored_pages import awaits_context
from rorqual.engine.job import Job
from rorqual.engine.worker.archiver import Unread
from rorqual.engine.worker.pending import Pending
from rorqual.model.http import HTML_TYPES, Exchange, Head
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import DOCUMENTS, Capture, Link, Reading, Verdict, Wording
from rorqual.model.rendering import Rendering
from rorqual.policy.urls import resolve
from rorqual.process.watchdog import Watchdog
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document
from rorqual.read.references import Reference
from rorqual.read.response import read_response

T = TypeVar("T")

_LEAST_READ_SPEED = 20_000  # Bytes of a packed dump in a second, below which its reader counts as hung.
_FETCHED = Verdict(FETCHED)


class Captured(NamedTuple):
    capture: Capture
    links: tuple[Link, ...] = ()
    body: bytes = b""
    dates: tuple[tuple[str, str], ...] = ()
    wording: Wording | None = None  # Only in a focused crawl.


class Capturer:
    def __init__(
        self,
        job: Job,
        pending: Pending,
        watchdog: Watchdog,
        unreadable: set[str],
        contexts: Callable[[str], bytes | None],
    ) -> None:
        self._contexts = contexts
        self._readers = job.readers
        self._pending = pending
        self._watchdog = watchdog
        self._unreadable = unreadable

    def capture(self, archived: Unread | Capture) -> Captured:
        """A page that is as it was gives no links: they have been followed."""
        if isinstance(archived, Capture):
            return Captured(archived)
        return self._read_rendering(archived, archived.rendering) if archived.rendering else self._read_facts(archived)

    def _read_rendering(self, unread: Unread, rendering: Rendering) -> Captured:
        """All routes of an app have one body, so it is the DOM's digest that tells pages and versions apart."""
        if rendering.dom is None:
            return self._read_facts(unread._replace(failure=Verdict("render-error", rendering.detail)))
        document = unread.document
        base = resolve(rendering.address) or document.url
        dom = document._replace(url=base, body=rendering.dom, media_type="text/html", charset="utf-8")
        content = unread.content._replace(start=rendering.dom, digest=hashlib.sha256(rendering.dom).digest())
        captured = self._read_facts(unread._replace(document=dom, content=content, failure=None))
        linker = document.linker()
        for url in rendering.routes:
            linker.add(url)
        for url in rendering.requests:
            linker.add(Reference(url, "asset"))
        links = tuple(dict.fromkeys((*captured.links, *linker.links)))[: document.settings.max_links]
        capture = captured.capture._replace(
            url=document.url,
            detail=captured.capture.detail or rendering.detail,
            content_type=document.media_type,
            link_set=self._pending.store_links(links),
        )
        return captured._replace(capture=capture, links=links)

    def _read_facts(self, unread: Unread) -> Captured:
        exchange, head, document, content, failure, _, stored = unread
        url = document.url
        role = document.role
        settings = document.settings
        reading, problem = self._read(head, document)
        if settings.data and head.status // 100 == 3:
            problem = problem or _lost_harvest(url, reading.links)
        elif settings.data and role in (*DOCUMENTS, "sitemap"):
            reading, role, problem = self._read_data(exchange, head, document, reading, problem)
        links = reading.links
        if problem is None and content.size > MAX_READ_SIZE and links and role != "data":
            problem = Verdict("too-large-to-read", f"more than {MAX_READ_SIZE:,} bytes")
        verdict = failure or problem or _FETCHED
        capture = Capture(
            url=url,
            role=role,
            outcome=verdict.outcome,
            detail=verdict.detail,
            status=head.status,
            location=_location(links),
            content_type=document.media_type,
            size=content.size,
            digest=content.digest,
            encoding=reading.encoding,
            title=reading.title,
            description=reading.description,
            keywords=reading.keywords,
            language=reading.language,
            canonical=reading.canonical,
            robots=reading.robots or None,
            varies="vary" in head and "accept" in head.tokens("vary"),
            awaits=settings.data and awaits_context(links),
            link_set=self._pending.store_links(links) if role != "robots" else None,
            **stored,
        )
        is_judged = settings.is_focused and role in DOCUMENTS and head.status == 200
        wording = self._wording(document) if is_judged and verdict.outcome != "reader-error" else None
        return Captured(capture, links, content.start, reading.dates, wording)

    def _wording(self, document: Document) -> Wording | None:
        from rorqual.engine.features.focus.wording import wording_of

        wording = self._guarded(document, 0, lambda: wording_of(document))
        return None if isinstance(wording, Verdict) else wording

    def _read_data(
        self, exchange: Exchange, head: Head, document: Document, reading: Reading, problem: Verdict | None
    ) -> tuple[Reading, str, Verdict | None]:
        """Also returns the role that the response turned out to have."""
        from rorqual.read.data import read_data
        from rorqual.read.rdf.contexts import linked_context

        role = document.role
        size = exchange.body.size
        if problem and problem.outcome == "reader-error":
            return reading, role, problem
        stream = partial(body.decode, head, exchange.body)
        document = document._replace(context=linked_context(head))
        found = self._guarded(document, size, lambda: read_data(head, document, stream, size, reading, self._contexts))
        if isinstance(found, Verdict):
            return reading, role, found
        if role in DOCUMENTS and head.status < 300:
            role = "data" if found.is_data else "page" if document.media_type in HTML_TYPES else role
        return found.reading, role, found.problem or problem

    def _read(self, head: Head, document: Document) -> tuple[Reading, Verdict | None]:
        if document.url in self._unreadable:
            return Reading(), Verdict("reader-error", "reading it crashed or hung a worker, more than once")
        if document.role == "robots":
            document = document._replace(body=b"")  # Only a redirect is of interest here.
        readers = self._readers if document.role != "robots" else ()
        reading = self._guarded(document, 0, lambda: read_response(head, document, readers))
        if isinstance(reading, Verdict):
            return Reading(), reading
        return reading, Verdict(reading.problem) if reading.problem else None

    def _guarded(self, document: Document, streamed: int, read: Callable[[], T]) -> T | Verdict:
        """One bad page never stops a crawl. A reader gets more time for the bytes that it streams."""
        self._watchdog.watch(document.url, document.settings.max_read_time + streamed / _LEAST_READ_SPEED)
        try:
            return read()
        except (Exception, SystemExit) as error:
            return Verdict("reader-error", " ".join([ascii(error)[:500], *getattr(error, "__notes__", ())]))
        finally:
            self._watchdog.rest()


def _location(links: tuple[Link, ...]) -> str | None:
    return links[0].target if links and links[0].kind == "redirect" and not links[0].rel else None


def _lost_harvest(url: str, links: tuple[Link, ...]) -> Verdict | None:
    from rorqual.read.data import harvest_page

    page = harvest_page(url)
    doubt = page.doubt_about_redirect(_location(links)) if page else None
    return Verdict("incomplete", doubt) if doubt else None
