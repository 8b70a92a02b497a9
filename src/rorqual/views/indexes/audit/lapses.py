"""A URL that answered once, but not at its last visit. That is its own fault, unless its whole site failed."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.model.outcomes import LOGIN_REQUIRED, POSTPONED
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.vocabulary import Role
from rorqual.policy.history import is_conclusive
from rorqual.policy.kinds import kind_of_answer
from rorqual.policy.login_redirects import is_login_address
from rorqual.policy.retries import DENIED_STATUSES, PASSING_STATUSES
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import history_of

_OF_THE_SITE = (*POSTPONED, "dns-error", "connect-error", "tls-error", "proxy-error")
_OF_EITHER = ("timeout", "disconnected", "truncated", "protocol-error", LOGIN_REQUIRED)


class Lapse(NamedTuple):
    outcome: str
    detail: str | None
    status: int | None
    run: int
    location: str | None


def last_answer(catalog: Catalog, entry: Entry, last: Logged) -> tuple[Logged, Lapse | None]:
    """The capture to audit, and the failure that it stands in for."""
    capture = last.capture
    if _may_be_an_outage(capture):
        for each in history_of(catalog, entry, lambda so_far: is_conclusive(so_far[-1].capture)):
            if is_conclusive(each.capture):
                return each, Lapse(capture.outcome, capture.detail, capture.status, last.run, capture.location)
    return last, None


def note_lapse(db: sqlite3.Connection, node: int, url: str, lapse: Lapse | None) -> None:
    if lapse:
        db.execute("INSERT OR REPLACE INTO lapses VALUES (?, ?, ?)", (node, host_of(url), lapse.run))
    else:
        db.execute("DELETE FROM lapses WHERE node = ?", (node,))


def note_answers(db: sqlite3.Connection, log: Iterable[Logged]) -> None:
    """A page that came shows that its site was up, so the failures of that run are judged anew."""
    pages = defaultdict[tuple[str, int], set[str]](set)
    for each in log:
        if each.capture.role == Role.PAGE and _is_page(each.capture):
            pages[host_of(each.capture.url), each.run].add(each.capture.url)
    sql = (
        "INSERT INTO answered VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET only_page = '' WHERE only_page NOT IN ('', excluded.only_page)"
    )
    for visit, urls in pages.items():
        if db.execute(sql, (*visit, urls.pop() if len(urls) == 1 else "")).rowcount:
            db.execute("INSERT OR IGNORE INTO changed SELECT node FROM lapses WHERE host = ? AND run = ?", visit)


def is_outage(db: sqlite3.Connection, url: str, lapse: Lapse) -> bool:
    """The only page that came may be the login page, under any name."""
    sql = "SELECT 1 FROM answered WHERE host = ? AND run = ? AND only_page IS NOT ?"
    return lapse.outcome in _OF_THE_SITE or not db.execute(sql, (host_of(url), lapse.run, lapse.location)).fetchone()


def _is_page(capture: Capture) -> bool:
    """A site that shuts the crawler out may still give redirects, feeds, files, and its login page."""
    return (
        kind_of_answer(capture.role, capture) == "page" and not capture.location and not is_login_address(capture.url)
    )


def _may_be_an_outage(capture: Capture) -> bool:
    status = capture.status or 0
    return (
        capture.outcome in (*_OF_THE_SITE, *_OF_EITHER) or status >= 500 or status in PASSING_STATUSES | DENIED_STATUSES
    )
