"""Under --data: the IRIs that a response names, and the sources that it announces."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad

from rorqual.model.http import Head
from rorqual.model.records import Link, Reading, Verdict
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import LinkKind, Reason
from rorqual.policy.patterns import first_exact_match
from rorqual.policy.urls import resolve, target_of
from rorqual.read.document import Document
from rorqual.read.rdf import ckan, sparql
from rorqual.read.rdf.inlining import Contexts
from rorqual.read.rdf.quads import quads_of
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import DCAT, TYPE
from rorqual.read.references import Reference
from rorqual.read.response import is_html
from rorqual.read.streams import Blocks

_VOID = "http://rdfs.org/ns/void#"
_HYDRA = "http://www.w3.org/ns/hydra/core#"
_SERVICE = "http://www.w3.org/ns/sparql-service-description#"
_ANNOUNCEMENTS = {
    **dict.fromkeys((f"{_VOID}dataDump", f"{DCAT}downloadURL", f"{DCAT}accessURL"), Reason.DUMP),
    **dict.fromkeys((f"{_VOID}sparqlEndpoint", f"{_SERVICE}endpoint"), Reason.SPARQL),
    **dict.fromkeys((f"{_HYDRA}next", f"{_HYDRA}nextPage"), Reason.NEXT),
}
_EMBEDDED = {"rdfa", "microdata", "microformats", "ckan-page"}
_OTHER_VERSIONS = {"alternate", "meta", "describedby"}


class DataReading(NamedTuple):
    reading: Reading
    is_data: bool  # RDF, a dump or a page of results, as opposed to a page that may embed some.
    problem: Verdict | None


def read_data(
    head: Head, document: Document, stream: Callable[[], Blocks], size: int, reading: Reading, contexts: Contexts
) -> DataReading:
    """Add the data links to what the ordinary reader found. `stream` gives the whole decoded body."""
    url = document.url
    report = Report(document.url)
    linker = document.linker()
    doubt = None
    if page := harvest_page(url):
        following, doubt = page.after(head, document.body)
        pages = [Link(following.url, LinkKind.DATA, page.rel)] if following else []
    else:
        pages = list(_first_pages(head.status, document))
    if head.status < 300:
        quads = (quad for run in quads_of(document, stream(), size, contexts, report) for quad in run)
        for reference in _references(quads, document.settings, url):
            # A page's markup often names the page itself, which would then be fetched again as data.
            if reference.text != url:
                linker.add(reference)
            if linker.overflowed:
                break
    is_data = bool(page) or (bool(report.formats) and not set(report.formats) & _EMBEDDED and not _is_page(document))
    is_portal = is_html(document) and ckan.is_portal_page(document.body)
    ordinary = ckan.page_links(document, reading.links) if is_portal else reading.links
    versions = [
        Link(link.target, LinkKind.DATA)
        for link in ordinary
        if not link.language and _OTHER_VERSIONS & set(link.rel.split())
    ]
    needed = [
        Link(context, LinkKind.DATA, Reason.CONTEXT)
        for context in report.missing_contexts
        if context.startswith("http")
    ]
    # What a portal's API names beside its resources are the portal's own pages, which say no more.
    found = [link for link in linker.links if "ckan" not in report.formats or link.rel]
    if is_portal or ckan.is_catalogue(url, document.body):
        found = [link for link in found if link.rel or not ckan.is_own_record(link.target, url)]
    links = tuple(dict.fromkeys([*needed, *pages, *versions, *found, *ordinary]))
    problem = None
    if doubt:
        problem = Verdict("incomplete", doubt)
    elif linker.overflowed:
        problem = Verdict("too-many-links")
    return DataReading(reading._replace(links=links), is_data, problem)


def harvest_page(url: str) -> sparql.ResultPage | ckan.SearchPage | None:
    """Where a harvest stands, if this is a URL that we made to page through an endpoint or a portal."""
    return sparql.ResultPage.at(url) or ckan.SearchPage.at(url)


def _is_page(document: Document) -> bool:
    """Servers label RDF as HTML too, so the body must begin like HTML as well."""
    return is_html(document._replace(media_type=None)) and is_html(document)


def _first_pages(status: int, document: Document) -> Iterator[Link]:
    url = document.url
    body = document.body
    if status == 200 and not is_html(document):
        return  # A script or a template may hold all the signs of a form or a portal.
    if "query=" not in url and sparql.looks_like_endpoint(status, body):
        yield from (Link(page, LinkKind.DATA, Reason.SPARQL) for page in sparql.first_pages(url))
    if status == 200 and (page := ckan.first_page(url, body)):
        yield Link(page, LinkKind.DATA, Reason.CKAN)


def _references(quads: Iterator[Quad], settings: Settings, url: str) -> Iterator[Reference]:
    last_subject = None
    kind = LinkKind.DATA
    for quad in quads:
        subject = quad.subject
        predicate = quad.predicate
        value = quad.object
        rel = _ANNOUNCEMENTS.get(predicate.value)
        if rel and isinstance(value, NamedNode | Literal):  # ckanext-dcat gives its next page as a literal.
            targets = [value.value]
            if rel == Reason.SPARQL:
                targets = sparql.first_pages(_endpoint(predicate.value, value.value, url))
            yield from (Reference(target, kind, rel) for target in targets)
            continue
        if settings.only_predicates and not first_exact_match(settings.only_predicates, predicate.value):
            continue
        wanted: list[object] = [subject] if subject != last_subject else []
        if settings.follow_predicates:
            wanted.append(predicate)
        if predicate != TYPE or settings.follow_classes:
            wanted.append(value)
        last_subject = subject
        for term in wanted:
            if type(term) is NamedNode and term.value.startswith("http"):
                yield Reference(term.value.partition("#")[0], kind)


def _endpoint(predicate: str, named: str, url: str) -> str:
    """A server that describes itself often gets its own host wrong; stock Virtuoso does."""
    named = resolve(named, url) or url
    return url if predicate.startswith(_SERVICE) and target_of(named) == target_of(url) else named
