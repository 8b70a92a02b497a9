"""Whole downloads of a query's answer, and of the triples of an IRI or a page."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

from fastapi import APIRouter, Request, Response

from rorqual.api.collection import Collection
from rorqual.web.served import Served, TheServed
from rorqual.web.streaming import Attachment

router = APIRouter(prefix="/download")

_N_TRIPLES = "application/n-triples"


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

    media_type = _N_TRIPLES if name.endswith(".nt") else None
    return Attachment(served, name, write, media_type=media_type, heavy=True, prepare=_catch_up)


@router.get("/triples.nt", response_class=Response)
def about_a_term(served: TheServed, about: str) -> Response:
    """All triples `about` an IRI or a blank node."""
    return _n_triples(served, "triples.nt", lambda collection: collection.triples_about(about), _catch_up)


@router.get("/page-triples.nt", response_class=Response)
def of_a_page(served: TheServed, url: str) -> Response:
    """All triples that one `url` states."""
    return _n_triples(served, "page-triples.nt", lambda collection: (quad.triple for quad in collection.quads_at(url)))


def _catch_up(collection: Collection) -> None:
    collection.partial_documents()


def _n_triples(
    served: Served,
    name: str,
    triples: Callable[[Collection], Iterable[object]],
    prepare: Callable[[Collection], object] | None = None,
) -> Response:
    def write(collection: Collection, out: BinaryIO) -> None:
        for triple in triples(collection):
            out.write(f"{triple} .\n".encode())

    return Attachment(served, name, write, media_type=_N_TRIPLES, heavy=True, prepare=prepare)
