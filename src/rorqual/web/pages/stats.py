"""Statistics as plots. Every count opens its URLs."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from rorqual.views.indexes.overview.tallies import Tallies
from rorqual.views.indexes.overview.view import Overview
from rorqual.views.pages.latest_visits import LatestVisits
from rorqual.web.pages.overview import overview_page
from rorqual.web.pages.url_choices import CHANGE_NAMES, in_words
from rorqual.web.rendering import link, render
from rorqual.web.served import TheServed

router = APIRouter()

_PLOTS = {
    "type": ("Media types", "of all that is there"),
    "depth": ("Depths", "of pages, in links from a seed"),
    "size": ("Sizes", "of pages, decoded"),
    "site": ("Hosts", "by their pages"),
    "speed": ("Response times", "of each URL's last answer"),
    "language": ("Languages", "as pages declare them"),
}
_TONES = {1: "good", 2: "good", 3: "warn"}  # By the first digit of a status.
_RUNS_SHOWN = 50


class Bar(NamedTuple):
    label: str
    urls: int
    href: str
    tone: str = ""


class BarPlot(NamedTuple):
    facet: str
    title: str
    note: str
    bars: list[Bar]
    left_out: int


@router.get("/stats")
def stats(served: TheServed, request: Request) -> Response:
    def count(overview: Overview) -> tuple[Tallies, LatestVisits]:
        return overview.tallies(), overview.latest_visits()

    def show(counts: tuple[Tallies, LatestVisits], lag: int) -> Response:
        tallies, visits = counts
        plots = [_results(visits), *(_plot(tallies, facet) for facet in _PLOTS)]
        runs = tallies.runs[::-1][:_RUNS_SHOWN]
        most = max((sum(run.changes.values()) for run in runs), default=0)
        return render(
            request, "stats.html", tallies=tallies, lag=lag, plots=plots, runs=runs, most=most or 1, names=CHANGE_NAMES
        )

    return overview_page(served, request, count, show)


def _results(visits: LatestVisits) -> BarPlot:
    """The same figures as on the Crawl page."""
    bars = [
        Bar(in_words("status", str(status)), count, link("/urls", status=status), _TONES.get(status // 100, "bad"))
        for status, count in visits.statuses.items()
    ]
    bars += [
        Bar(in_words("outcome", outcome), count, link("/urls", outcome=outcome), "bad")
        for outcome, count in visits.failed.items()
    ]
    bars.sort(key=lambda bar: -bar.urls)
    return BarPlot("result", "Results", "of each URL's latest visit", bars, 0)


def _plot(tallies: Tallies, facet: str) -> BarPlot:
    bars = [
        Bar(in_words(facet, value), count, link("/urls", **{facet: value}, kind="page" if facet == "site" else None))
        for value, count in tallies.facets[facet].items()
    ]
    return BarPlot(facet, *_PLOTS[facet], bars, tallies.distinct[facet] - len(bars))
