"""Every export, whole or of the URLs in view."""

from contextlib import nullcontext
from typing import Annotated, BinaryIO

from fastapi import APIRouter, HTTPException, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.request_key import address_of
from rorqual.store.scratch import scratch_set
from rorqual.web.exports import EXPORTS
from rorqual.web.routes.overview import SortedUrls
from rorqual.web.served import TheServed
from rorqual.web.streaming import Attachment

router = APIRouter()


@router.get("/download/{name}")
def download(name: str, asked: Annotated[SortedUrls, Query()], request: Request, served: TheServed) -> Response:
    """An export, such as `pages.csv` or `archive.wacz`, of the URLs that meet the filters."""
    if name not in EXPORTS:
        raise HTTPException(404, f"There is no download named {name[:60]!r}; the Downloads page lists them.")
    filters = asked.filters()
    lacking: dict[str, int] = request.app.state.lacking

    def catch_up(collection: Collection) -> None:
        if filters:
            collection.overview().urls(limit=1, **filters)
        if name.startswith("pages"):
            next(collection.pages(marks=True), None)

    def write(collection: Collection, out: BinaryIO) -> None:
        urls = map(address_of, collection.overview().keys(**filters)) if filters else None
        with nullcontext() if urls is None else scratch_set(urls) as among:
            lacking[name] = len(EXPORTS[name](collection, among, out))

    return Attachment(served, name, write, heavy=True, prepare=catch_up)
