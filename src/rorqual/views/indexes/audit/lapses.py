"""A URL that answered once, but not at its last visit. That is its own fault, unless its whole site failed."""

import sqlite3
from collections.abc import Container, Iterable
from typing import NamedTuple

from rorqual.model.outcomes import POSTPONED, SHUT_OUT
from rorqual.model.records import Capture, Entry, Logged
from rorqual.policy.history import is_conclusive
from rorqual.policy.openness import Welcome, welcomes
from rorqual.policy.retries import DENIED_STATUSES, PASSING_STATUSES
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import history_of

_OF_THE_SITE = (*POSTPONED, "dns-error", "connect-error", "tls-error", "proxy-error")
_OF_EITHER = ("timeout", "disconnected", "truncated", "protocol-error", *SHUT_OUT)


class Lapse(NamedTuple):
    outcome: str
    detail: str | None
    status: int | None
    run: int


def last_answer(catalog: Catalog, entry: Entry, last: Logged) -> tuple[Logged, Lapse | None]:
    """The capture to audit, and the failure that it stands in for."""
    capture = last.capture
    if _may_be_an_outage(capture):
        for each in history_of(catalog, entry, lambda so_far: is_conclusive(so_far[-1].capture)):
            if is_conclusive(each.capture):
                return each, Lapse(capture.outcome, capture.detail, capture.status, last.run)
    return last, None


def note_lapse(db: sqlite3.Connection, node: int, url: str, lapse: Lapse | None) -> None:
    if lapse:
        db.execute("INSERT OR REPLACE INTO lapses VALUES (?, ?, ?)", (node, host_of(url), lapse.run))
    else:
        db.execute("DELETE FROM lapses WHERE node = ?", (node,))


def note_answers(db: sqlite3.Connection, log: Iterable[Logged], seeds: Container[str]) -> None:
    """Where they show more of whether a site was up, the failures of that run are judged anew."""
    sql = "INSERT INTO answered VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET welcome = welcome | ?3 WHERE ?3 & ~welcome"
    for visit, welcome in welcomes(log, seeds).items():
        if db.execute(sql, (*visit, welcome.value)).rowcount:
            db.execute("INSERT OR IGNORE INTO changed SELECT node FROM lapses WHERE host = ? AND run = ?", visit)


def is_outage(db: sqlite3.Connection, url: str, lapse: Lapse) -> bool:
    row = db.execute("SELECT welcome FROM answered WHERE host = ? AND run = ?", (host_of(url), lapse.run)).fetchone()
    return lapse.outcome in _OF_THE_SITE or not (row and Welcome(row[0]).is_open)


def _may_be_an_outage(capture: Capture) -> bool:
    status = capture.status or 0
    return (
        capture.outcome in (*_OF_THE_SITE, *_OF_EITHER) or status >= 500 or status in PASSING_STATUSES | DENIED_STATUSES
    )
