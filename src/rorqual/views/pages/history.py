"""A URL's captures over time. Each names the one before it, so a history is a short walk from the URL's row."""

import itertools
import math
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from rorqual.model.outcomes import REFUSALS
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.request_key import address_of, variant_keys
from rorqual.policy.history import change_of, is_conclusive
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog

History = list[Logged]  # The newest first.

_URLS_PER_READ = 300


class Version(NamedTuple):
    logged: Logged
    change: str | None


def is_tried(entry: Entry | None) -> bool:
    return entry is not None and entry.capture is not None and (bool(entry.status) or entry.outcome not in REFUSALS)


def histories(
    catalog: Catalog, is_enough: Callable[[History], bool] | None = None, among: Container[str] | None = None
) -> Iterator[tuple[Entry, History]]:
    """Of every URL tried, in flat memory; whole, or back to where `is_enough`."""
    for entries in catalog.urls.tried():
        tried = [entry for entry in entries if is_tried(entry) and (among is None or address_of(entry.url) in among)]
        found = catalog.captures.histories([entry.capture or 0 for entry in tried], is_enough)
        yield from ((entry, history) for entry in tried if (history := found.get(entry.capture or 0)))


def histories_of(
    catalog: Catalog, urls: Iterator[str], is_enough: Callable[[History], bool] | None = None
) -> Iterator[tuple[Entry, History]]:
    """Of those of these URLs and their twins that were tried. Sorted URLs give sorted results."""
    while some := list(itertools.islice(urls, _URLS_PER_READ)):
        keys: dict[str, set[str]] = {}
        for url in some:
            keys.setdefault(host_of(url), set()).update((url, *variant_keys(url)))
        entries = [
            entry
            for name, host in catalog.hosts.ids_of(keys).items()
            for entry in catalog.urls.find(host, name, list(keys[name]))
            if entry.url in keys[name] and is_tried(entry)
        ]
        found = catalog.captures.histories([entry.capture or 0 for entry in entries], is_enough)
        for entry in sorted(entries, key=lambda entry: entry.url):
            yield entry, found.get(entry.capture or 0, [])


def history_of(catalog: Catalog, entry: Entry | None, is_enough: Callable[[History], bool] | None = None) -> History:
    head = entry.capture if entry and is_tried(entry) else None
    return catalog.captures.histories([head], is_enough).get(head, []) if head else []


def last_answer(history: History) -> Capture:
    """Or the latest attempt, if there never was an answer."""
    return next((each for each in history if is_conclusive(each.capture)), history[0]).capture


def up_to(cursor: int, history: History) -> History:
    return [each for each in history if each.id <= cursor]


class Viewpoint(NamedTuple):
    """Which of a URL's captures stands for it."""

    at: float = math.inf
    run: int | None = None
    shows_failures: bool = False  # Otherwise the last answer stands in for a later attempt that failed.

    def version(self, history: History) -> Version | None:
        seen = self._from_newest_seen(history)
        answers = [each for each in seen if is_conclusive(each.capture)]
        if not seen:
            return None
        if not answers or (
            answers[0] is not seen[0] and (self.shows_failures or self.run not in (None, answers[0].run))
        ):
            return Version(seen[0], None)
        return Version(answers[0], change_of(answers[0].capture, answers[1].capture if answers[1:] else None))

    def is_enough(self, history: History) -> bool:
        return len(history) > 1 and sum(is_conclusive(each.capture) for each in self._from_newest_seen(history)) > 1

    def _from_newest_seen(self, history: History) -> History:
        latest = self.at + 0.001  # Exported times are cut to the millisecond.
        for index, each in enumerate(history):
            if each.capture.time < latest and self.run in (None, each.run):
                return history[index:]
        return []
