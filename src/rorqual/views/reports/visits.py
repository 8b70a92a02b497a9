"""One URL's visits, and how often it changes."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from rorqual.model.errors import UsageError
from rorqual.model.records import Logged
from rorqual.model.settings import Settings
from rorqual.model.units import format_moment
from rorqual.policy import revisit
from rorqual.policy.history import change_of, is_conclusive
from rorqual.policy.urls import host_of
from rorqual.views.indexes.changes import Changes
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.pages.history import history_of
from rorqual.views.pages.noise.judge import answers_differ
from rorqual.views.pages.periods import Edge, Periods

DAY = 86400


@dataclass(frozen=True)
class Visit:
    time: str
    run: int
    outcome: str
    status: int | None
    not_modified: bool  # The server said 304, and `status` is that of the stored copy.
    size: int | None
    digest: str | None
    title: str | None
    change: str | None
    links_gained: int
    links_lost: int
    reason: str | None = None  # Why it is noise.


@dataclass(frozen=True)
class PageHistory:
    url: str
    visits: list[Visit]
    changes_a_day: float | None


def page_history(follower: Follower, settings: Settings, url: str) -> PageHistory:
    catalog = follower.storage.catalog
    periods = Periods(catalog)
    visits = []
    history = history_of(catalog, catalog.urls.get(url))
    if not history:
        raise never_visited(url)
    packed = catalog.captures.packed_links(each.capture.link_set for each in history)
    before: Logged | None = None
    held: dict[Edge, None] = {}
    with closing(Changes(follower)) as changes:
        for logged in reversed(history):
            capture = logged.capture
            change = change_of(capture, before.capture if before else None)
            edges = held
            reason = None
            if before and change in ("changed", "unchanged") and answers_differ(before.capture, capture):
                reason = changes.noise_between(before, logged)
                change = "noise" if reason else "changed"
            if is_conclusive(capture):
                before = logged
                edges = periods.edges(capture, packed)
            visit = Visit(
                time=format_moment(capture.time),
                run=logged.run,
                outcome=capture.outcome,
                status=capture.status,
                not_modified=capture.stands_for is not None,
                size=capture.size,
                digest=f"sha256:{capture.digest.hex()}" if capture.digest else None,
                title=capture.title,
                change=change,
                links_gained=len(edges.keys() - held.keys()),
                links_lost=len(held.keys() - edges.keys()),
                reason=reason,
            )
            visits.append(visit)
            held = edges
        intervals = changes.intervals(history[: revisit.REMEMBERED_VISITS + 1])
    return PageHistory(url, visits, changes_a_day(intervals, settings, url))


def changes_a_day(intervals: Sequence[revisit.Interval], settings: Settings, url: str) -> float | None:
    """As a recrawl estimates it. None until there are two answers to compare."""
    return DAY * revisit.change_rate(intervals, settings.for_host(host_of(url)).revisit_after) if intervals else None


def never_visited(url: str) -> UsageError:
    return UsageError(f"The collection has no visit to {url}; `rorqual why` tells why not.")
