"""Putting a rebuilt catalog's histories in the order of the log, where a clock that was set back gave another."""

from bisect import bisect
from collections.abc import Sequence

from rorqual.model.records import Entry, Logged, RobotsFile
from rorqual.model.vocabulary import RunKind
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.importing import robots_captures
from rorqual.store.catalog.warcs import number_of


class LogOrder:
    """Only crawled captures are moved. An imported one stays where its date has put it."""

    def __init__(self, catalog: Catalog, clock_jumps: Sequence[int]) -> None:
        """`clock_jumps` are the numbers of the files that note one, in order."""
        self._catalog = catalog
        self._clock_jumps = clock_jumps
        self._crawls = {run.id for run in catalog.runs.all() if run.kind != RunKind.IMPORT}

    def restore(self) -> None:
        catalog = self._catalog
        if len(self._crawls) < 2 and not self._clock_jumps:
            return
        for entries in catalog.urls.tried():
            histories = catalog.captures.histories([entry.capture or 0 for entry in entries])
            with catalog.transaction():
                for entry in entries:
                    self._relink(entry, histories.get(entry.capture or 0, []))
        for logged in robots_captures(catalog):
            if logged.capture.outcome == "forgotten":
                continue
            url = logged.capture.url
            shown = catalog.captures.one(catalog.robots.capture_of(url))
            if shown and {shown.run, logged.run} <= self._crawls and self._place(shown) < self._place(logged):
                catalog.robots.save([(RobotsFile(url, 0.0), logged.id)])

    def _relink(self, entry: Entry, history: list[Logged]) -> None:
        crawled = iter(sorted((each for each in history if each.run in self._crawls), key=self._place, reverse=True))
        ordered = [next(crawled) if each.run in self._crawls else each for each in history]
        if ordered == history:
            return
        for later, earlier in zip(ordered, [*(each.id for each in ordered[1:]), None], strict=True):
            self._catalog.captures.set_previous(later.id, earlier)
        newest = ordered[0].capture
        entry.capture = ordered[0].id
        entry.status = newest.status
        entry.outcome = newest.outcome
        entry.detail = newest.detail
        self._catalog.urls.put(entry)

    def _place(self, logged: Logged) -> tuple[int, int, float]:
        warc = logged.capture.warc
        jumps_before = bisect(self._clock_jumps, number_of(warc)) if warc else 0
        return logged.run, jumps_before, logged.capture.time
