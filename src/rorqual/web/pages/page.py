"""A URL's own view."""

import itertools

from fastapi import APIRouter, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import StorageError, UsageError
from rorqual.policy.schemes import is_web
from rorqual.views.reports.visits import Visit
from rorqual.web.rendering import render
from rorqual.web.routes.page import Offset, some_links
from rorqual.web.served import TheServed

router = APIRouter()

LINKS = 25
TRIPLES = 100
VISITS = 50
DIFF_LINES = 400


@router.get("/page")
def page(
    served: TheServed,
    request: Request,
    url: str,
    visit: Offset | None = None,
    links_in: Offset = 0,
    links_out: Offset = 0,
) -> Response:
    """`visit` counts from the first, and names the one whose differences are shown."""
    with served.collection() as collection:
        why = collection.why(url, marks=False)
        found = collection.page(url)
        url = why.url
        incoming = None
        if served.is_caught_up("incoming", lambda other: some_links(other, url, "in", 0, 1), patience=0.5):
            incoming = some_links(collection, url, "in", links_in, LINKS + 1)
        visits = _visits(collection, url)
        changed = [number for number, each in enumerate(visits) if number and each.change in ("changed", "gone")]
        compared = visit if visit in changed else max(changed, default=None)
        outgoing = some_links(collection, url, "out", links_out, LINKS + 1)
        triples = list(itertools.islice(collection.quads_at(url), TRIPLES + 1))
        difference = _difference(collection, url, visits[compared - 1], visits[compared]) if compared else []
    return render(
        request,
        "page.html",
        404 if why.outcome == "unknown" else 200,
        url=url,
        is_web=is_web(url),
        why=why,
        page=found,
        visits=list(enumerate(visits))[: -VISITS - 1 : -1],
        changed=changed,
        compared=compared,
        offsets={"links_in": links_in, "links_out": links_out},
        most={"links": LINKS, "triples": TRIPLES, "lines": DIFF_LINES},
        incoming=incoming,
        outgoing=outgoing,
        triples=triples,
        difference=difference,
    )


def _visits(collection: Collection, url: str) -> list[Visit]:
    try:
        return collection.history(url).visits
    except UsageError:
        return []


def _difference(collection: Collection, url: str, before: Visit, after: Visit) -> list[str]:
    try:
        return list(itertools.islice(collection.diff(before.time, after.time).text(url), 2, DIFF_LINES + 3))
    except StorageError as error:
        return [f" {error}"]
