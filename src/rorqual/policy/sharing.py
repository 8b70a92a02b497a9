"""How many hosts each worker should have. A host that moves loses its connection, so few do."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Load(NamedTuple):
    hosts: int
    slots: int  # Requests that it may have under way.
    has_room: bool  # Short of neither slots nor CPU.


def share_of_free(own: Load, others: Iterable[Load], free: int) -> int:
    """How many of the hosts that have no owner this worker should take."""
    pool = [own, *(other for other in others if other.has_room)]
    return max(0, _rounded_up(_hosts_a_slot(pool, free) * own.slots) - own.hosts)


def surplus(own: Load, others: Iterable[Load], *, feeds_the_idle: bool) -> int:
    """How many hosts it should hand over: if it cannot keep up, or perhaps if another has next to none."""
    takers = [other for other in others if other.has_room]
    fair = _hosts_a_slot([own, *takers])
    is_called_for = not own.has_room or (feeds_the_idle and any(2 * each.hosts < fair * each.slots for each in takers))
    return max(0, own.hosts - _rounded_up(fair * own.slots)) if is_called_for else 0


def _hosts_a_slot(loads: list[Load], free: int = 0) -> float:
    return (sum(load.hosts for load in loads) + free) / sum(load.slots for load in loads)


def _rounded_up(hosts: float) -> int:
    return math.ceil(round(hosts, 6))
