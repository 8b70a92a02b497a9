"""The collection as RDF, read from the archive, so every lexical form is the source's own."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, Triple

from rorqual.model.outcomes import FAILURES, WHOLE
from rorqual.model.request_key import is_route
from rorqual.model.scraping import ScrapeRule
from rorqual.model.vocabulary import UNREAD, Role
from rorqual.policy.following import leads_on_harvest
from rorqual.read.body import DecodeError
from rorqual.read.data import harvest_page
from rorqual.read.document import Document
from rorqual.read.rdf import terms
from rorqual.read.rdf.contexts import context_text, linked_context
from rorqual.read.rdf.quads import quads_of
from rorqual.read.rdf.report import Report
from rorqual.read.streams import Blocks, failing
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.scrape import LINK_ATTRIBUTES, scraped

OnReport = Callable[[Report], object]

_PROV = "http://www.w3.org/ns/prov#"
_DATE_TIME = NamedNode(f"{terms.XSD}dateTime")
_HELD = 4 * 2**20  # A larger body is read twice, not kept in memory.
_NEVER_RDF = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/pdf")


class Quads:
    def __init__(
        self, source: Source, rules: Sequence[ScrapeRule] = (), *, source_graphs: bool = False, provenance: bool = False
    ) -> None:
        self._source = source
        self._source_graphs = source_graphs
        self._provenance = provenance
        self._rules = rules
        self._contexts = lru_cache(maxsize=64)(self._context)

    def of_pages(self, pages: Iterable[Page], on_report: OnReport | None = None) -> Iterator[Quad]:
        for page in filter(may_hold_rdf, pages):
            report = Report(page.url)
            yield from self.of_page(page, report)
            if on_report and (report.triples or report.errors):
                on_report(report)

    def of_page(self, page: Page, report: Report) -> Iterator[Quad]:
        """Once the quads are used up, `report.truncated` says whether any may be missing."""
        graph = terms.iri(page.url)
        if page.outcome == "incomplete":
            report.cut_short(f"the harvest may be incomplete: {page.detail}")
        try:
            if _is_stored(page) and not _is_replaced(page):
                yield from self._stated(page, graph, report)
        except DamagedRecord as error:
            report.cut_short(error)
            report.damaged = True
        if harvest_page(page.url) and page.outcome != "incomplete" and not report.damaged:
            _judge_harvest(page, report)
        if self._provenance and report.triples:
            yield from _provenance(graph, page)

    def _stated(self, page: Page, graph: NamedNode, report: Report) -> Iterator[Quad]:
        own_graphs = set()
        blocks = self._checked_body(page)
        document = Document(page.url, b"", *page.head.media_type(), context=linked_context(page.head))
        for number, run in enumerate(quads_of(document, blocks, page.size or 0, self._contexts, report)):
            scope = f"d{page.cursor}p{number}x"
            for quad in run:
                subject = quad.subject
                value = quad.object
                name = graph
                if type(subject) is not NamedNode or type(value) in (BlankNode, Triple):
                    subject = terms.scoped(subject, scope)
                    value = terms.scoped(value, scope)
                if self._source_graphs and not isinstance(quad.graph_name, DefaultGraph):
                    name = terms.scoped(quad.graph_name, scope)
                    if self._provenance and name not in own_graphs:
                        own_graphs.add(name)
                        yield Quad(name, NamedNode(f"{_PROV}wasDerivedFrom"), graph)
                report.triples += 1
                yield Quad(subject, quad.predicate, value, name)
        for quad in self._scraped(page, graph):
            report.found("scraped")
            report.triples += 1
            yield quad

    def _checked_body(self, page: Page) -> Blocks:
        """A record's checksum is at its end, and what a damaged one gives before that may be made up."""
        assert page.capture is not None
        if (page.size or 0) > _HELD:
            deque(self._source.archive.payload(page.capture), maxlen=0)
        blocks = page.stream(partial=True)  # That reads the head too, so a small record is opened only once.
        held: list[bytes] = []
        size = 0
        try:
            while size <= _HELD and (block := next(blocks, None)) is not None:
                held.append(block)
                size += len(block)
        except DecodeError as error:
            return failing(iter(held), error)
        blocks = itertools.chain(held, blocks)
        if page.outcome in WHOLE and page.status != 206:
            return blocks
        cause = "status 206" if page.outcome in WHOLE else page.outcome
        return failing(blocks, DecodeError(f"the download is not whole ({cause})"))

    def _scraped(self, page: Page, graph: NamedNode) -> Iterator[Quad]:
        for rule, values in scraped(page, self._rules):
            if not rule.predicate:
                continue
            is_link = (rule.attribute or "").lower() in LINK_ATTRIBUTES
            for value in values:
                term = (terms.iri_or_none(value) if is_link else None) or Literal(value)
                yield Quad(graph, terms.iri(rule.predicate), term, graph)

    def _context(self, url: str) -> bytes | None:
        capture = self._source.catalog.answer_at(url)
        archive = self._source.archive
        return context_text(capture.url, archive.head(capture), archive.payload(capture)) if capture else None


def may_hold_rdf(page: Page) -> bool:
    """Also true of a page that should have held some, so that its loss is reported."""
    if harvest_page(page.url):
        return page.outcome in FAILURES or _is_stored(page)
    if is_route(page.url):
        return False  # Triples come from the response, which is its app's.
    is_media = page.role != Role.DATA and (page.content_type or "").startswith(_NEVER_RDF)
    return _is_stored(page) and page.role not in (Role.ROBOTS, *UNREAD) and not is_media


def _is_stored(page: Page) -> bool:
    """A download that was stopped before its first byte counts."""
    is_empty = not page.size and page.outcome in WHOLE
    return page.warc is not None and (page.status or 0) // 100 == 2 and not is_empty


def _is_replaced(page: Page) -> bool:
    harvested = harvest_page(page.url)
    if harvested is None:
        return False
    return any(harvested.is_replaced_by(link.target, page.size or 0) for link in filter(leads_on_harvest, page.links))


def _judge_harvest(page: Page, report: Report) -> None:
    """A page of a harvest that failed loses nothing if a smaller one was asked for in its place."""
    if any(map(leads_on_harvest, page.links)):
        if report.truncated:
            report.made_up_for()
    elif page.outcome not in WHOLE and not report.truncated:
        report.cut_short(f"the harvest ended at this page ({page.outcome})")


def _provenance(graph: NamedNode, page: Page) -> Iterator[Quad]:
    """In the default graph: the document's graph was derived from one WARC record, made at that time."""
    assert page.capture is not None
    # An imported record's ID may be no IRI.
    record = terms.iri_or_none((page.capture.record_id or "").strip("<>")) or BlankNode()
    yield from (Quad(entity, terms.TYPE, NamedNode(f"{_PROV}Entity")) for entity in (graph, record))
    yield Quad(graph, NamedNode(f"{_PROV}wasDerivedFrom"), record)
    yield Quad(record, NamedNode(f"{_PROV}generatedAtTime"), Literal(page.time or "", datatype=_DATE_TIME))
