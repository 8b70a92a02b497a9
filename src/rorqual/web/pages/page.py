"""A URL's own view."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import UsageError
from rorqual.model.outcomes import FAILURES, FETCHED, MAYBE_SENT, POSTPONED, PULLED, QUEUED, WHOLE
from rorqual.policy.schemes import is_web
from rorqual.read.rdf.report import Report
from rorqual.views.indexes.rdf.result_table import Cell, cell_of
from rorqual.views.reports.visits import Visit
from rorqual.views.reports.why import Explanation
from rorqual.web.parameters import Parameters
from rorqual.web.rendering import render
from rorqual.web.routes.page import Offset
from rorqual.web.served import TheServed

if TYPE_CHECKING:
    from pyoxigraph import Quad

router = APIRouter()

_ROWS = {"steps": 30, "visits": 50, "links_in": 25, "links_out": 25, "triples": 100}
_TRIPLES_COUNTED = 10_000  # A dump has millions, and only the store of triples counts those quickly.
_WAYS = {
    "seed": "A starting address:",
    "link": "It links to",
    "outside": "It links out to",
    "asset": "It embeds",
    "render": "Its scripts load",
    "redirect": "It redirects to",
    "notice": "While the site was down, its visitors were sent here from",
    "detour": "For the time being it redirects to",
    "sitemap": "By a sitemap:",
    "form": "Its form leads to",
    "robots": "The site's rules for crawlers:",
    "probe": "Made up, to see how the site answers for a missing page:",
    "import": "Imported from an archive:",
}


class PageQuery(Parameters):
    """Each list has an offset. `node` keeps the triples of one blank node."""

    url: str
    steps: Offset = 0
    visits: Offset = 0
    links_in: Offset = 0
    links_out: Offset = 0
    triples: Offset = 0
    node: str | None = None


class ListPart(NamedTuple):
    rows: list[Any]
    total: int
    is_exact: bool = True


@router.get("/page")
def page(served: TheServed, request: Request, asked: Annotated[PageQuery, Query()]) -> Response:
    def part(name: str, rows: Iterable[Any]) -> ListPart:
        start = getattr(asked, name)
        listed = list(rows)
        return ListPart(listed[start : start + _ROWS[name]], len(listed))

    with served.collection() as collection:
        why = collection.why(asked.url, marks=False)
        url = why.url
        found = collection.page(url)
        visits = _visits(collection, url)
        reports: list[Report] = []
        lists = {
            "steps": part("steps", why.path),
            "visits": part("visits", reversed(visits)),
            "links_out": part("links_out", collection.links_out(url)),
            "triples": _triples(collection.quads_at(url, on_report=reports.append), asked),
        }
        if served.is_caught_up("incoming", lambda other: other.some_links_in(url, 0, 1), patience=0.5):
            lists["links_in"] = ListPart(*collection.some_links_in(url, asked.links_in, _ROWS["links_in"]))
    return render(
        request,
        "page.html",
        404 if why.outcome == "unknown" else 200,
        url=url,
        asked=asked,
        query=asked.model_dump(exclude_defaults=True),
        is_web=is_web(url),
        page=found,
        why=why,
        heading=_heading(why, was_answered=bool(why.status or (found and found.status))),
        ways=_WAYS,
        has_changed=any(visit.change in ("changed", "gone") for visit in visits),
        lists=lists,
        cut_short=next((report for report in reports if report.truncated), None),
        rows=_ROWS,
    )


def _heading(why: Explanation, *, was_answered: bool) -> str:
    if why.outcome == FETCHED:
        return "Why it was fetched"
    if why.outcome in ("unknown", "forgotten"):
        return "Why it is not here"
    if why.outcome == PULLED:
        return "Where it came from"
    if why.outcome == MAYBE_SENT:
        return "What became of it"
    if why.outcome in (QUEUED, *POSTPONED):
        return "Why it has not been fetched again yet" if was_answered else "Why it has not been fetched yet"
    if why.outcome in FAILURES:
        return "What went wrong" if was_answered or why.outcome in WHOLE else "Why it could not be fetched"
    return "Why it is left out" if was_answered else "Why it was not fetched"


def _visits(collection: Collection, url: str) -> list[Visit]:
    try:
        return collection.history(url).visits
    except UsageError:
        return []


def _triples(quads: "Iterator[Quad]", asked: PageQuery) -> ListPart:
    labels: dict[str, str] = {}

    def cell(term: object) -> Cell | None:
        """A parser makes up new labels each time, so blank nodes are numbered as they come."""
        found = cell_of(term)
        if found and found.is_blank:
            return Cell("other", labels.setdefault(found.value, f"_:b{len(labels) + 1}"))
        return found

    rows: Iterator[list[Cell | None]] = ([cell(term) for term in quad.triple] for quad in quads)
    if asked.node:
        node = Cell("other", asked.node)
        rows = (row for row in rows if node in row)
    skipped = sum(1 for _ in itertools.islice(rows, asked.triples))
    shown = list(itertools.islice(rows, _ROWS["triples"]))
    later = sum(1 for _ in itertools.islice(rows if asked.node else quads, _TRIPLES_COUNTED))
    return ListPart(shown, skipped + len(shown) + later, later < _TRIPLES_COUNTED)
