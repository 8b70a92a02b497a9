"""Reading a response for its data links, beside those that the ordinary reader has found."""

from collections.abc import Iterable
from functools import lru_cache, partial

from rorqual.engine.capture.decoding import Fetched
from rorqual.engine.capture.guard import ReadGuard
from rorqual.engine.capture.reading import ExtraReader, ReadSoFar, redirect_target
from rorqual.model.http import HTML_TYPES, Head
from rorqual.model.records import Capture, Link, Verdict
from rorqual.model.vocabulary import DOCUMENTS, LinkKind, Reason, Role
from rorqual.read import body
from rorqual.read.data import harvest_page, read_data
from rorqual.read.document import Document
from rorqual.read.rdf.contexts import context_text, linked_context
from rorqual.read.rdf.inlining import Contexts
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog

_MOST_INFLATION = 100  # Of a dump that is sent compressed.


class DataReader(ExtraReader):
    def __init__(self, catalog: Catalog, archive: ArchiveReader) -> None:
        self._contexts = stored_contexts(catalog, archive)

    def decoded_limit(self, fetched: Fetched) -> int:
        head = fetched.exchange.head
        if head and fetched.settings.data and fetched.role in DOCUMENTS and head.media_type()[0] not in HTML_TYPES:
            return _MOST_INFLATION * fetched.exchange.body.size
        return 0

    def read(self, fetched: Fetched, document: Document, found: ReadSoFar, guard: ReadGuard) -> ReadSoFar:
        head = fetched.exchange.head
        if head is None or not document.settings.data:
            return found
        has_failed = found.problem is not None and found.problem.outcome == "reader-error"
        if head.status // 100 == 3:
            found = found._replace(problem=found.problem or _lost_harvest(document.url, found.reading.links))
        elif found.role in (*DOCUMENTS, Role.SITEMAP) and not has_failed:
            found = self._with_data_links(fetched, head, document, found, guard)
        return found._replace(awaits=awaits_context(found.reading.links))

    def _with_data_links(
        self, fetched: Fetched, head: Head, document: Document, found: ReadSoFar, guard: ReadGuard
    ) -> ReadSoFar:
        size = fetched.exchange.body.size
        stream = partial(body.decode, head, fetched.exchange.body)
        document = document._replace(context=linked_context(head))
        read = partial(read_data, head, document, stream, size, found.reading, self._contexts)
        data = guard.run(document, read, streamed=size)
        if isinstance(data, Verdict):
            return found._replace(problem=data)
        role = found.role
        if role in DOCUMENTS and head.status < 300:
            if data.is_data:
                role = Role.DATA
            elif document.media_type in HTML_TYPES:
                role = Role.PAGE
        return ReadSoFar(data.reading, role, data.problem or found.problem)


def stored_contexts(catalog: Catalog, archive: ArchiveReader) -> Contexts:
    """Looks up JSON-LD contexts. One that is missing may come later, so only those found are remembered."""

    @lru_cache(maxsize=16)
    def content(capture: Capture) -> bytes:
        return context_text(capture.url, archive.head(capture), archive.payload(capture))

    return lambda url: content(capture) if (capture := catalog.answer_at(url)) else None


def awaits_context(links: Iterable[Link]) -> bool:
    context = Reason.CONTEXT
    return any(link.rel == context and link.kind == LinkKind.DATA for link in links)


def _lost_harvest(url: str, links: tuple[Link, ...]) -> Verdict | None:
    page = harvest_page(url)
    doubt = page.doubt_about_redirect(redirect_target(links)) if page else None
    return Verdict("incomplete", doubt) if doubt else None
