"""Which of a worker's hosts are one server, and so share a clock.

All hosts at an address have one owner, so a worker can keep the clock alone. What it must know of those that it
does not hold just now is in their rows.
"""

from collections.abc import Collection

from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.lease import Lease
from rorqual.policy.politeness import ServerClock
from rorqual.store.catalog import Catalog


class Servers:
    def __init__(self, catalog: Catalog, lease: Lease) -> None:
        self._catalog = catalog
        self._lease = lease
        self._clocks: dict[tuple[str, str], ServerClock] = {}  # By site and address.
        self._waiting: dict[ServerClock, dict[Host, None]] = {}

    def regroup(self, hosts: Collection[Host]) -> None:
        """After a commit, in which hosts may have come, gone or changed their address."""
        placed = {host: (host.site, address) for host in hosts if (address := host.state.address)}
        new = {key: ServerClock() for key in placed.values() if key not in self._clocks}
        for row in self._catalog.hosts.clocks({site for site, _ in new}, self._lease.now() - self._lease.slack):
            if clock := new.get((row.site, row.address)):
                clock.hold_until(row.not_before + self._lease.slack)
                clock.set_crawl_delay(row.name, row.crawl_delay)
        self._clocks = {key: self._clocks.get(key) or new[key] for key in placed.values()}
        for host, key in placed.items():
            host.join(self._clocks[key])

    def wait(self, host: Host) -> None:
        """For the request of another of its server's hosts to end."""
        self._waiting.setdefault(host.clock.server, {})[host] = None

    def release(self, host: Host) -> dict[Host, None] | None:
        """Returns the hosts that have waited for its request."""
        return self._waiting.pop(host.clock.server, None)
