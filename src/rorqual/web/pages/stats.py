"""Statistics as plots. Every count opens its URLs."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from rorqual.views.indexes.overview.tallies import Tallies
from rorqual.views.indexes.overview.view import Overview
from rorqual.web.pages.overview import overview_page
from rorqual.web.pages.url_choices import CHANGE_NAMES, in_words
from rorqual.web.rendering import link, render
from rorqual.web.served import TheServed

router = APIRouter()

_PLOTS = {
    "result": ("Results", "each URL's last answer, or else its failure"),
    "type": ("Media types", "of all that is there"),
    "depth": ("Depths", "of pages, in links from a seed"),
    "size": ("Sizes", "of pages, decoded"),
    "site": ("Hosts", "by their pages"),
    "speed": ("Response times", "of each URL's last answer"),
    "language": ("Languages", "as pages declare them"),
}
_RUNS_SHOWN = 50


class Bar(NamedTuple):
    label: str
    urls: int
    href: str
    tone: str


class BarPlot(NamedTuple):
    facet: str
    title: str
    note: str
    bars: list[Bar]
    left_out: int


@router.get("/stats")
def stats(served: TheServed, request: Request) -> Response:
    def show(tallies: Tallies, lag: int) -> Response:
        plots = [_plot(tallies, facet) for facet in _PLOTS]
        runs = tallies.runs[::-1][:_RUNS_SHOWN]
        most = max((sum(run.changes.values()) for run in runs), default=0)
        return render(
            request, "stats.html", tallies=tallies, lag=lag, plots=plots, runs=runs, most=most or 1, names=CHANGE_NAMES
        )

    return overview_page(served, request, Overview.tallies, show)


def _plot(tallies: Tallies, facet: str) -> BarPlot:
    bars = [
        Bar(
            in_words(facet, value),
            count,
            link("/urls", **{facet: value}, kind="page" if facet == "site" else None),
            {"1": "good", "2": "good", "3": "warn"}.get(value[0], "bad") if facet == "result" else "",
        )
        for value, count in tallies.facets[facet].items()
    ]
    return BarPlot(facet, *_PLOTS[facet], bars, tallies.distinct[facet] - len(bars))
