"""The server's own log, and what it shows of a crawler's politeness."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(slots=True)
class Hit:
    """One request. It ends just before its last byte is sent, or when the client hangs up."""

    host: str
    target: str
    started: float
    ended: float
    status: int | None
    user_agent: str | None
    connection: int

    @property
    def url(self) -> str:
        return f"http://{self.host}{self.target}"


class Conduct(NamedTuple):
    requests: int
    overlaps: int  # Requests that began before the one before them on the same host had ended.
    smallest_gap: float | None  # From the end of a response to the next request to that host.


def conduct_of(hits: Iterable[Hit]) -> Conduct:
    ordered = sorted(hits, key=lambda hit: (hit.host, hit.started))
    gaps = [later.started - hit.ended for hit, later in itertools.pairwise(ordered) if hit.host == later.host]
    return Conduct(len(ordered), sum(gap < 0 for gap in gaps), min(gaps, default=None))
