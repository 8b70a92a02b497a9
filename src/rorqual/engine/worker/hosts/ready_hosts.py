"""Which of a worker's hosts is next."""

import heapq
import itertools
import math
from collections.abc import Callable

from rorqual.engine.worker.hosts.host import Host


class ReadyHosts:
    """Hosts in the order of their clocks."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, int, Host]] = []
        self._numbers = itertools.count()

    def wake(self, host: Host, moment: float) -> None:
        if moment < host.wake:
            host.wake = moment
            heapq.heappush(self._waiting, (moment, next(self._numbers), host))

    def next_moment(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    def take(self, now: float) -> Host | None:
        while self._waiting and self._waiting[0][0] <= now:
            wake, _, host = heapq.heappop(self._waiting)
            if wake == host.wake and not host.is_released:
                host.wake = math.inf
                if not host.is_leaving:
                    return host
        return None


class RankedHosts(ReadyHosts):
    """Of the hosts that are due, the one with the lowest rank. A host is ranked anew whenever it is woken."""

    def __init__(self, rank: Callable[[Host, float], float]) -> None:
        super().__init__()
        self._rank = rank
        self._due: list[tuple[float, int, Host]] = []
        self._latest: dict[Host, tuple[float, int, Host]] = {}

    def take(self, now: float) -> Host | None:
        while host := super().take(now):
            place = self._rank(host, now), next(self._numbers), host
            self._latest[host] = place
            heapq.heappush(self._due, place)
        if len(self._due) > 2 * len(self._latest) + 64:
            self._latest = {host: place for host, place in self._latest.items() if not host.is_released}
            self._due = sorted(self._latest.values())
        while self._due:
            place = heapq.heappop(self._due)
            host = place[2]
            if self._latest.get(host) is place:
                del self._latest[host]
                if not (host.is_released or host.is_leaving):
                    return host
        return None
