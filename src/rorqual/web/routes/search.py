"""Search for programs: JSON, and OpenSearch 1.1 with results in Atom."""

import dataclasses
import re
import time
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from lxml import etree
from lxml.builder import ElementMaker
from pydantic import Field

from rorqual.api.collection import Collection
from rorqual.export.rows import Row
from rorqual.model.errors import UnavailableError, UsageError
from rorqual.model.units import format_moment
from rorqual.views.indexes.search.hits import Hit, Hits
from rorqual.web.mounting import absolute
from rorqual.web.parameters import Parameters
from rorqual.web.rendering import link
from rorqual.web.served import Served, TheServed
from rorqual.web.streaming import rows_attachment

router = APIRouter()

_PATIENCE = 30.0  # Seconds. Embedding a backlog may take hours, and each request that waits holds a thread.
_COLUMNS = [field.name for field in dataclasses.fields(Hit) if field.name != "highlights"]
_ATOM = "http://www.w3.org/2005/Atom"
_OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"
_DESCRIPTION = "application/opensearchdescription+xml"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Search(Parameters):
    q: str = ""
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    offset: Annotated[int, Field(ge=0)] = 0
    site: str | None = None
    type: str | None = None
    language: str | None = None
    after: str | None = None
    before: str | None = None
    fold: bool = True
    semantic: bool = False
    format: Literal["json", "atom"] = "json"

    def is_ready(self, served: Served, patience: float = 2.0) -> bool:
        """Whether its index has caught up. A request never starts a download, nor the first build with a model."""
        if not self.semantic:
            return served.is_caught_up("search", Collection.index, patience)
        if not offers_meaning(served):
            raise UsageError("Search by meaning is not set up; run `rorqual search --semantic --index` first.")
        return served.is_caught_up("semantic", partial(Collection.index, semantic=True), patience)

    def wait_for_meaning(self, served: Served) -> None:
        if self.semantic and not self.is_ready(served, _PATIENCE):
            raise UnavailableError("The semantic index is catching up with the crawl; ask again later.")

    def run(self, served: Served) -> Hits:
        with served.collection() as collection:
            return collection.search(self.q, **self.model_dump(exclude={"q", "format"}))


def offers_meaning(served: Served) -> bool:
    with served.collection() as collection:
        return collection.semantic_model() is not None


@router.get("/api/search", response_class=JSONResponse)
def search(served: TheServed, request: Request, asked: Annotated[Search, Query()]) -> Response:
    """The best pages for `q`, and the `total` that match."""
    asked.wait_for_meaning(served)
    hits = asked.run(served)
    if asked.format == "atom":
        return _xml(_atom(hits, asked, str(request.url)), "application/atom+xml")
    rows = [hit.as_dict() for hit in hits]
    facts = {"query": asked.q, "corrected": hits.corrected, "total": hits.total, "relaxed": hits.relaxed}
    return JSONResponse(facts | {"left_out": hits.left_out, "offset": asked.offset, "hits": rows})


@router.get("/download/search.csv", response_class=Response)
@router.get("/download/search.jsonl", response_class=Response)
def download(served: TheServed, request: Request, asked: Annotated[Search, Query()]) -> Response:
    """All hits of a search, the best first."""
    asked.wait_for_meaning(served)
    options = asked.model_dump(exclude={"q", "format", "limit", "offset"})

    def rows(collection: Collection) -> Iterator[Row]:
        attachment.name_as(is_whole=not collection.count_unsearchable())
        return map(Hit.as_dict, collection.all_hits(asked.q, **options))

    def catch_up(collection: Collection) -> None:
        collection.index(semantic=asked.semantic)

    name = request.url.path.rpartition("/")[2]
    attachment = rows_attachment(served, name, rows, _COLUMNS, heavy=True, prepare=catch_up)
    return attachment


@router.get("/api/complete", response_class=JSONResponse)
def complete(served: TheServed, q: str = "") -> Response:
    """`q` with its last word completed. There are no `completions` while the index is being built."""
    completions = []
    if served.is_caught_up("search", Collection.index):
        with served.collection() as collection:
            completions = collection.complete(q)
    return JSONResponse({"completions": completions})


@router.get("/opensearch.xml", response_class=Response)
def description(request: Request) -> Response:
    """The OpenSearch description."""
    make = ElementMaker(namespace=_OPENSEARCH, nsmap={None: _OPENSEARCH})
    base = _text(absolute(request, link("/")))
    template = f"{base}api/search?q={{searchTerms}}&offset={{startIndex?}}&limit={{count?}}"
    document = make.OpenSearchDescription(
        make.ShortName("Rorqual"),
        make.Description(f"Search the collection at {base}"),
        make.InputEncoding("UTF-8"),
        make.Url(type="text/html", template=f"{base}search?q={{searchTerms}}"),
        make.Url(type="application/json", template=template, indexOffset="0"),
        make.Url(type="application/atom+xml", template=f"{template}&format=atom", indexOffset="0"),
        make.Url(type=_DESCRIPTION, template=f"{base}opensearch.xml", rel="self"),
    )
    return _xml(document, _DESCRIPTION)


def _atom(hits: Hits, asked: Search, url: str) -> etree._Element:
    atom = ElementMaker(namespace=_ATOM, nsmap={None: _ATOM, "opensearch": _OPENSEARCH})
    opensearch = ElementMaker(namespace=_OPENSEARCH)
    now = format_moment(time.time())
    entries = (
        atom.entry(
            atom.id(hit.url),
            atom.title(_text(hit.title or hit.url)),
            atom.link(href=hit.section_url),
            atom.updated(hit.time or now),
            atom.summary(_text(hit.snippet)),
        )
        for hit in hits
    )
    return atom.feed(
        atom.id(_text(url)),
        atom.title(_text(asked.q)),
        atom.updated(now),
        atom.author(atom.name("Rorqual")),
        opensearch.totalResults(str(hits.total)),
        opensearch.startIndex(str(asked.offset)),
        opensearch.itemsPerPage(str(asked.limit)),
        opensearch.Query(role="request", searchTerms=_text(asked.q)),
        *([opensearch.Query(role="correction", searchTerms=_text(hits.corrected))] if hits.corrected else []),
        *entries,
    )


def _xml(root: etree._Element, media_type: str) -> Response:
    return Response(
        etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True), media_type=media_type
    )


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
