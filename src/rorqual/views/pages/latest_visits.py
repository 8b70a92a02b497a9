"""URLs counted by what came of their latest visits. Every view of statuses and failures shows these counts."""

from collections import Counter
from typing import NamedTuple

from rorqual.model.outcomes import FAILURES, LEFT_OUT, WHOLE, is_failure
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import UrlCount
from rorqual.views.pages.guesses import broken_sitemaps


class LatestVisits(NamedTuple):
    errors: int
    statuses: dict[int, int]
    failed: dict[str, int]
    refused: dict[str, int]


def latest_visits(catalog: Catalog, counts: list[UrlCount]) -> LatestVisits:
    """`counts` are those of `url_counts`."""
    statuses: Counter[int] = Counter()
    failed: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    errors = 0
    counted = [(each.outcome, each.status, each.urls) for each in counts if each.role in (*DOCUMENTS, Role.ASSET)]
    counted += [(entry.outcome, entry.status, 1) for entry in broken_sitemaps(catalog)]
    for outcome, status, count in counted:
        errors += count * is_failure(outcome, status)
        if outcome in WHOLE and status:
            statuses[status] += count
        if outcome in FAILURES:
            failed[outcome] += count
        elif outcome in LEFT_OUT:
            refused[outcome] += count
    return LatestVisits(errors, dict(sorted(statuses.items())), dict(failed.most_common()), dict(refused.most_common()))
