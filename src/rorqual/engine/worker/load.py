"""How busy a worker has been, which decides whether it takes more hosts."""

import time
from typing import NamedTuple

from rorqual.engine.worker.hosts.host import Task
from rorqual.fetch.client import Client


class RecentLoad(NamedTuple):
    is_flat_out: bool  # It has hardly waited for the network.
    has_cpu: bool


class LoadMeter:
    def __init__(self, client: Client[Task]) -> None:
        self._client = client
        self._clocks = self._read_clocks()

    def since_last_time(self) -> RecentLoad:
        before = self._clocks
        self._clocks = self._read_clocks()
        wall, cpu, waited = (now - then for now, then in zip(self._clocks, before, strict=True))
        is_short_of_cpu = cpu > 0.7 * wall > 0.1  # A shorter span tells too little.
        return RecentLoad(is_flat_out=waited < 0.02 * wall, has_cpu=not is_short_of_cpu)

    def _read_clocks(self) -> tuple[float, float, float]:
        return time.monotonic(), time.process_time(), self._client.waited
