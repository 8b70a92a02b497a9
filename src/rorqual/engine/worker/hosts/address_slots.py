"""The cap on connections to one IP address. All hosts at an address have one owner, so a worker can count alone."""

from collections import Counter

from rorqual.engine.worker.hosts.host import Host


class AddressSlots:
    def __init__(self, most: int) -> None:
        self._most = most
        self._taken: Counter[str] = Counter()
        self._waiting: dict[str, dict[Host, None]] = {}
        self.crowded: set[str] = set()  # With more hosts than slots, so that idle connections must not stay open.

    def is_full(self, address: str) -> bool:
        return self._taken[address] >= self._most

    def take(self, address: str) -> None:
        self._taken[address] += 1

    def wait(self, address: str, host: Host) -> None:
        self._waiting.setdefault(address, {})[host] = None

    def release(self, address: str) -> dict[Host, None]:
        """Returns the hosts that have waited for it."""
        self._taken[address] -= 1
        if not self._taken[address]:
            del self._taken[address]
        return self._waiting.pop(address, {})

    def note_crowding(self, hosts_at: Counter[str | None]) -> None:
        self.crowded = {address for address, hosts in hosts_at.items() if address and hosts > self._most}
