"""The live view of the crawl, and its controls."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.api.collection import Collection
from rorqual.model.errors import BusyError, UsageError
from rorqual.model.outcomes import MEANINGS
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_size
from rorqual.store.database.migrations import NoCollection
from rorqual.views.reports.status import Status
from rorqual.web.crawl_control import CrawlAction, CrawlControl, CrawlRequest, TheControl
from rorqual.web.rendering import render
from rorqual.web.served import Served, TheServed

_BOUNDS: dict[str, Callable[[Any], str]] = {
    "max_pages": lambda count: plural(count, "page"),
    "goal": lambda count: plural(count, "relevant page"),
    "max_bytes": format_size,
    "max_time": format_duration,
}

router = APIRouter()

_COUNTING_PATIENCE = 0.1  # After that, a large collection's counts are those of the last look.


class RatePlot(NamedTuple):
    """In a box of 100 by 100."""

    top: float
    points: str


@router.get("/")
def live(served: TheServed, control: TheControl, request: Request) -> Response:
    return _page(served, control, request, CrawlRequest())


@router.post("/crawl")
def submit(
    served: TheServed, control: TheControl, request: Request, wanted: Annotated[CrawlRequest, Form()]
) -> Response:
    try:
        control.submit(wanted)
    except (UsageError, BusyError) as error:
        return _page(served, control, request, wanted, str(error))
    return RedirectResponse("/", 303)


@router.post("/crawl/{action}")
def steer(served: TheServed, control: TheControl, request: Request, action: CrawlAction) -> Response:
    try:
        control.act(action)
    except (UsageError, BusyError) as error:
        return _page(served, control, request, CrawlRequest(), str(error))
    return RedirectResponse("/", 303)


def _page(
    served: Served, control: CrawlControl, request: Request, typed: CrawlRequest, problem: str | None = None
) -> Response:
    shown: dict[str, Any] = {"typed": typed, "problem": problem, "status_code": 400 if problem else 200}
    try:
        with served.collection() as collection:
            activity = collection.activity()
    except NoCollection:
        return render(request, "start.html", directory=served.directory, **shown)
    shown |= {"activity": activity, "plot": _plot(activity.rate.values), "notes": control.notes()}
    shown["limits"] = _limits(activity.bounds)
    return render(request, "crawl.html", status=_status(served, request), meanings=MEANINGS, **shown)


def _status(served: Served, request: Request) -> Status | None:
    def count(collection: Collection) -> None:
        request.app.state.status = collection.status()

    served.is_caught_up("status", count, _COUNTING_PATIENCE)
    return getattr(request.app.state, "status", None)


def _limits(bounds: Mapping[str, Any]) -> list[str]:
    return [in_words(bounds[name]) for name, in_words in _BOUNDS.items() if name in bounds]


def _plot(values: Sequence[float]) -> RatePlot:
    most = max(*values, 1.0)
    unit = 10 ** math.floor(math.log10(most))
    top = next(unit * factor for factor in (1, 2, 4, 6, 10) if unit * factor >= most)
    points = (
        f"{100 * index / (len(values) - 1):.1f},{100 - 100 * value / top:.1f}" for index, value in enumerate(values)
    )
    return RatePlot(top, " ".join(points))
