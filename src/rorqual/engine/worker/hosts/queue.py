"""The front of one host's queue, in memory. The whole queue is in the catalog."""

import heapq
import math

from rorqual.model.records import Entry
from rorqual.policy.order import URGENT


class HostQueue:
    """Invariant: every queued entry up to `_horizon` is here or being fetched; those past it are on disk."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._ready: list[tuple[float, int, str]] = []
        self._later: list[tuple[float, str]] = []
        self._horizon: tuple[float, int] | None = None

    @property
    def has_more_on_disk(self) -> bool:
        return self._horizon is not None

    def load(self, entries: list[Entry], last: Entry | None) -> None:
        """Start afresh from the catalog. `last` is the last entry read, if there may be more."""
        self.entries = {}
        self._ready = []
        self._later = []
        self._horizon = (last.rank, last.sequence) if last else None
        for entry in entries:
            self.put(entry)

    def shorten(self, size: int) -> None:
        """Leave all but the first to the catalog, which must have them as they are here."""
        first = heapq.nsmallest(size, self.entries.values(), lambda entry: (entry.rank, entry.sequence))
        self.load(first, first[-1])

    def put(self, entry: Entry) -> None:
        """Add an entry, or move one whose rank has changed."""
        if self._horizon and (entry.rank, entry.sequence) > self._horizon:
            self.entries.pop(entry.url, None)
            return
        self.entries[entry.url] = entry
        if entry.due:
            heapq.heappush(self._later, (entry.due, entry.url))
        else:
            heapq.heappush(self._ready, (entry.rank, entry.sequence, entry.url))

    def shed_stale(self) -> None:
        """An entry leaves a trace for each rank that it has had, and some orders change ranks with every link."""
        if len(self._ready) > 4 * len(self.entries) + 64:
            entries = self.entries
            self._ready = sorted(
                {each for each in self._ready if each[2] in entries and entries[each[2]].rank == each[0]}
            )

    def first(self, now: float) -> Entry | None:
        """The entry to fetch next. It stays until it is removed."""
        while self._later and self._later[0][0] <= now:
            if entry := self.entries.get(heapq.heappop(self._later)[1]):
                heapq.heappush(self._ready, (entry.rank, entry.sequence, entry.url))
        while self._ready:
            rank, sequence, url = self._ready[0]
            entry = self.entries.get(url)
            if entry and entry.rank == rank and entry.sequence == sequence and entry.due <= now:
                return entry
            heapq.heappop(self._ready)
        return None

    def last_untried(self, now: float) -> Entry | None:
        untried = (entry for entry in self.entries.values() if not entry.attempts and entry.due <= now)
        return max(untried, key=lambda entry: (entry.rank, entry.sequence), default=None)

    def remove(self, entry: Entry) -> None:
        self.entries.pop(entry.url, None)

    def next_due(self, now: float) -> float:
        """When an entry in memory is next ready."""
        return now if self.first(now) else self._later[0][0] if self._later else math.inf

    def first_rank(self, now: float) -> float:
        first = self.first(now)
        return first.rank if first else self._horizon[0] if self._horizon else 0

    def has_urgent(self, now: float) -> bool:
        return self.first_rank(now) <= URGENT or bool(self._later)
