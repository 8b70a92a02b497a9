"""Every export, whole or of the URLs in view."""

import tempfile
from contextlib import nullcontext
from typing import Annotated, BinaryIO, NamedTuple, cast

from fastapi import APIRouter, HTTPException, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.request_key import address_of
from rorqual.store.scratch import scratch_set
from rorqual.web.exports import EXPORTS, Among, Export
from rorqual.web.routes.overview import SortedUrls
from rorqual.web.served import TheServed
from rorqual.web.streaming import Attachment


class LeftOut(NamedTuple):
    urls: int
    samples: list[str]


Lacking = dict[tuple[str, str], LeftOut]  # By a download's name and query: what it met last time.

router = APIRouter()

_CHECKING_SECONDS = 2.0  # For so long the first byte may wait.
_SAMPLES = 20


@router.get("/download/{name}")
def download(name: str, asked: Annotated[SortedUrls, Query()], request: Request, served: TheServed) -> Response:
    """An export, such as `pages.csv` or `archive.wacz`, of the URLs that meet the filters."""
    if name not in EXPORTS:
        raise HTTPException(404, f"There is no download named {name[:60]!r}; the Downloads page lists them.")
    filters = asked.filters()
    export = EXPORTS[name]
    lacking: Lacking = request.app.state.lacking
    which = (name, request.url.query)
    cut_short: list[str] = []  # The documents of which only some triples are known.

    def catch_up(collection: Collection) -> None:
        if filters:
            collection.overview().urls(limit=1, **filters)
        if name.startswith("pages"):
            next(collection.pages(marks=True), None)
        if name.startswith("rdf."):
            cut_short.extend(map(address_of, collection.partial_documents()))

    def write(collection: Collection, out: BinaryIO) -> None:
        urls = map(address_of, collection.overview().keys(**filters)) if filters else None
        with nullcontext() if urls is None else scratch_set(urls) as among:
            is_cut = any(among is None or url in among for url in cut_short)
            attachment.name_as(is_whole=not (is_cut or _will_lack(export, collection, among, lacking.get(which))))
            damaged = export(collection, among, out)
        lacking.pop(which, None)
        if damaged:
            lacking[which] = LeftOut(len(damaged), damaged[:_SAMPLES])
        attachment.name_as(is_whole=not (is_cut or damaged))

    attachment = Attachment(served, name, write, heavy=True, prepare=catch_up)
    return attachment


def _will_lack(export: Export, collection: Collection, among: Among, last_time: LeftOut | None) -> bool:
    """Not every export needs every record, so it is tried on the damaged ones."""
    unreadable = collection.streamed(among).unreadable(_CHECKING_SECONDS)
    if last_time:
        unreadable += last_time.samples
    if not unreadable:
        return False
    with scratch_set(unreadable) as suspects, tempfile.TemporaryFile() as unused:
        return bool(export(collection, suspects, cast(BinaryIO, unused)))
