"""The counts of a collection as it is now, each of which `Overview.urls` can list."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass

from rorqual.model.units import format_moment
from rorqual.policy.history import CHANGES
from rorqual.store.catalog import Catalog
from rorqual.views.indexes.overview.facts import FACETS, NO_PAGE, SIZES, SPEEDS

MAX_VALUES = 100


@dataclass(frozen=True)
class RunTally:
    """Of pages and assets. `changes` counts URLs; `none` are those that failed, or had no page then or before."""

    run: int
    kind: str
    started: str
    captures: int
    changes: dict[str, int]


@dataclass(frozen=True)
class Tallies:
    """`facets` has the 100 commonest values of each filter of `urls`, counted; `distinct` counts all its values."""

    urls: int
    bytes: int
    facets: dict[str, dict[str, int]]
    distinct: dict[str, int]
    runs: list[RunTally]


def tallies_of(catalog: Catalog, db: sqlite3.Connection) -> Tallies:
    sql = "SELECT value, count FROM counts WHERE facet = ? AND count > 0 ORDER BY count DESC, value LIMIT ?"
    facets = {facet: dict(db.execute(sql, (facet, MAX_VALUES))) for facet in (*FACETS, "site")}
    for facet, order in (("size", SIZES), ("speed", SPEEDS)):
        facets[facet] = {value: facets[facet][value] for value in order if value in facets[facet]}
    facets["depth"] = dict(sorted(facets["depth"].items(), key=lambda item: (len(item[0]), item[0])))
    of_run: dict[str, dict[str, int]] = defaultdict(dict)
    for value, count in db.execute(sql, ("run", -1)):
        run, name = value.split()
        of_run[run][name] = count
    runs = [
        RunTally(
            run.id,
            run.kind.value,
            format_moment(run.started, "seconds"),
            of_run[str(run.id)].get("captures", 0),
            {change: of_run[str(run.id)].get(change, 0) for change in (*CHANGES, NO_PAGE)},
        )
        for run in catalog.runs.all()
    ]
    sums = db.execute("SELECT facet, SUM(count), COUNT(*) FROM counts WHERE count > 0 GROUP BY facet").fetchall()
    totals = {row[0]: row[1] for row in sums}
    distinct = {row[0]: row[2] for row in sums}
    kinds = {facet: distinct.get(facet, 0) for facet in facets}
    return Tallies(totals.get("tried", 0), totals.get("total", 0), facets, kinds, runs)
