"""The live view of the crawl, and its controls."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.api.collection import Collection
from rorqual.jobs.crawl.steering import urls_without_logins
from rorqual.model.errors import RorqualError
from rorqual.model.outcomes import MEANINGS
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_moment, format_size
from rorqual.store import dashboard_file
from rorqual.store.database.migrations import NoCollection
from rorqual.web.crawl_control import Button, CrawlRequest, TheControl
from rorqual.web.pages.settings import Typed, login_in, question_about
from rorqual.web.rendering import link, render
from rorqual.web.saved_settings import FIELDS, as_typed
from rorqual.web.served import TheServed
from rorqual.web.wording import STOP_REASONS

_BOUNDS: dict[str, Callable[[Any], str]] = {
    "max_pages": lambda count: plural(count, "page"),
    "goal": lambda count: plural(count, "relevant page"),
    "max_bytes": format_size,
    "max_time": format_duration,
}

router = APIRouter()

_COUNTING_PATIENCE = 0.1  # After that, a large collection's counts are those of the last look.
_FOCUS = "#control"  # A browser gives the focus to the button that a fragment names.


class RatePlot(NamedTuple):
    """In a box of 100 by 100."""

    top: float
    points: str


class StartForm(CrawlRequest):
    user: str = ""
    password: str = ""
    login: str = ""
    keep: str = ""
    confirmed: str = ""


@router.get("/")
def live(served: TheServed, control: TheControl, request: Request, draft: str = "") -> Response:
    sent = control.drafts.get(draft)
    values = control.settings.values()
    try:
        with served.collection() as collection:
            # First, so that a button never names a later call than the state that it was drawn for.
            call = collection.steering.call_number()
            activity = collection.activity()
    except NoCollection:
        fields = as_typed(values) | {"exclude": "\n".join(values.get("exclude", ()))} | dict(sent.typed)
        return render(request, "start.html", directory=served.directory, draft=sent, fields=fields)
    next_recrawl = dashboard_file.load(control.settings.folder).next_recrawl
    return render(
        request,
        "crawl.html",
        activity=activity,
        call=call,
        status=served.latest("status", Collection.status, _COUNTING_PATIENCE),
        plot=_plot(activity.rate.values),
        problem=sent.problem,
        notes=control.notes(),
        limits=_limits(values),
        has_new_settings=control.settings.is_newer_than_crawl(),
        next_recrawl=format_moment(next_recrawl) if next_recrawl else None,
        meanings=MEANINGS,
        stop_reasons=STOP_REASONS,
    )


@router.post("/crawl")
def submit(control: TheControl, wanted: Annotated[StartForm, Form()], typed: Typed) -> Response:
    login = login_in(typed) if wanted.user or wanted.password or wanted.login else None
    try:
        if question := question_about(control, urls_without_logins(wanted.seeds), typed, "/crawl"):
            return question
        control.submit_form(wanted, login, [name for name in FIELDS if name in typed and not typed[name].strip()])
    except RorqualError as error:
        return RedirectResponse(link("/", draft=control.drafts.keep("start", typed, error)), 303)
    return RedirectResponse(link("/"), 303)


@router.post("/crawl/{button}")
def steer(control: TheControl, button: Button, call: Annotated[int | None, Form()] = None) -> Response:
    try:
        control.press(button, call)
    except RorqualError as error:
        return RedirectResponse(link("/", draft=control.drafts.keep(button, {}, error)) + _FOCUS, 303)
    return RedirectResponse(link("/") + _FOCUS, 303)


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
