"""Whole downloads of a query's answer, and of the triples of an IRI or a page."""

from collections import deque
from collections.abc import Iterable
from typing import BinaryIO

from fastapi import APIRouter, Request, Response

from rorqual.api.collection import Collection
from rorqual.read.rdf.report import Report
from rorqual.web.served import Served, TheServed
from rorqual.web.streaming import Attachment, Writer

router = APIRouter(prefix="/download")


@router.get("/answer.csv", response_class=Response)
@router.get("/answer.json", response_class=Response)
@router.get("/answer.nt", response_class=Response)
def answer(served: TheServed, request: Request, query: str = "") -> Response:
    """The whole answer to a SPARQL query: plain values, SPARQL JSON results, or the triples of a CONSTRUCT."""
    from rorqual.export.sparql_results import stream_answer  # noqa: PLC0415

    name = request.url.path.rpartition("/")[2]

    def write(collection: Collection, out: BinaryIO) -> None:
        with collection.sparql_download(query, time_limit=served.query_timeout) as found:
            stream_answer(found, query, out, name.rpartition(".")[2])

    return _from_the_store(served, name, write)


@router.get("/triples.nt", response_class=Response)
def about_a_term(served: TheServed, about: str) -> Response:
    """All triples `about` an IRI or a blank node."""

    def write(collection: Collection, out: BinaryIO) -> None:
        _write_triples(collection.triples_about(about), out)

    return _from_the_store(served, "triples.nt", write)


@router.get("/page-triples.nt", response_class=Response)
def of_a_page(served: TheServed, url: str) -> Response:
    """All triples that one `url` states."""

    def write(collection: Collection, out: BinaryIO) -> None:
        reports: list[Report] = []
        deque(collection.quads_at(url, on_report=reports.append), maxlen=0)  # Only its end shows that it was cut short.
        attachment.name_as(is_whole=not any(report.truncated for report in reports))
        _write_triples((quad.triple for quad in collection.quads_at(url)), out)

    attachment = Attachment(served, "page-triples.nt", write, heavy=True)
    return attachment


def _from_the_store(served: Served, name: str, write: Writer) -> Response:
    def catch_up(collection: Collection) -> None:
        attachment.name_as(is_whole=not collection.partial_documents())

    attachment = Attachment(served, name, write, heavy=True, prepare=catch_up)
    return attachment


def _write_triples(triples: Iterable[object], out: BinaryIO) -> None:
    for triple in triples:
        out.write(f"{triple} .\n".encode())
