"""Which summary stands for a URL when several sources speak of it.

Brokers work as routers do: each keeps the last word of every source, passes on only the best, and ignores what
has been through itself. So any mesh of them settles, and what is withdrawn stays so.
"""

from collections.abc import Mapping
from typing import TypeVar

from rorqual.model.summary import Summary

Source = TypeVar("Source")


def best_source(claims: Mapping[Source, Summary]) -> Source | None:
    """The one with the newest capture, by the shortest way. None if all have been deleted."""
    deletions = [each for each in claims.values() if each.deleted]

    def stands(summary: Summary) -> bool:
        # Its gatherer's deletion holds at once, even if a copy is still on its way through other brokers.
        return not any(each.path[:1] == summary.path[:1] and each.time >= summary.time for each in deletions)

    standing = [source for source, summary in claims.items() if not summary.deleted and stands(summary)]
    return max(standing, key=lambda source: (claims[source].time, -len(claims[source].path)), default=None)
