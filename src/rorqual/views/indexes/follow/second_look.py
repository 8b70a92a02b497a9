"""What a crawl learns about a page after fetching it, such as that it is only a view of another, is in no log entry.

So the pages that an index reads before the run has finished are noted, each with a stamp of its URL's row. When a call
of the crawl has ended, those whose stamps differ are read again.
"""

import sqlite3
import zlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rorqual.model.records import Entry
from rorqual.model.vocabulary import Reason
from rorqual.policy.evidence import suspicions
from rorqual.store.catalog import Catalog
from rorqual.store.storage import Storage

TABLES = """
CREATE TABLE provisional (url TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE looked (call INTEGER NOT NULL);
INSERT INTO looked VALUES (0);
"""

_URLS_PER_READ = 500


class CrawlStage(NamedTuple):
    ended_call: int  # The last call that can change no more rows, or 0.
    is_final: bool  # No call is under way, and none is needed to finish the run.


def stage_of(storage: Storage) -> CrawlStage:
    call = storage.catalog.calls.last()
    if call is None:
        return CrawlStage(0, is_final=True)
    run = storage.catalog.runs.last()
    if storage.is_being_written():
        return CrawlStage(call.id - 1, is_final=False)
    return CrawlStage(call.id, is_final=bool(run and run.finished))


class Provisional:
    def __init__(self, db: sqlite3.Connection, catalog: Catalog, stage: CrawlStage) -> None:
        self._db = db
        self._catalog = catalog
        self._stage = stage

    def note(self, urls: Collection[str]) -> None:
        """Before their pages are read, so that a change in between is not missed."""
        if not self._stage.is_final:
            entries = self._catalog.urls.get_many(urls)
            rows = [(url, _stamp(entries.get(url))) for url in urls]
            self._db.executemany("INSERT OR REPLACE INTO provisional VALUES (?, ?)", rows)

    def doubt(self, url: str) -> None:
        """Have it read again whatever its stamp, as it depends on other rows too."""
        self._db.execute("UPDATE provisional SET stamp = NULL WHERE url = ?", (url,))

    def is_due(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM looked WHERE call < ?", (self._stage.ended_call,)).fetchall())

    def changed(self) -> Iterator[str]:
        rows = self._db.execute("SELECT url, stamp FROM provisional")
        while stamps := dict(rows.fetchmany(_URLS_PER_READ)):
            entries = self._catalog.urls.get_many(stamps)
            yield from (url for url, stamp in stamps.items() if stamp != _stamp(entries.get(url)))

    def has_any(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM provisional LIMIT 1").fetchall())

    def finish_look(self) -> None:
        self._db.execute("UPDATE looked SET call = ?", (self._stage.ended_call,))
        if self._stage.is_final:
            self._db.execute("DELETE FROM provisional")


def _stamp(entry: Entry | None) -> int:
    if entry is None:
        return 0
    facts = entry.role, entry.is_outside, entry.reason == Reason.SEED, suspicions.view_of(entry.detail)
    return zlib.crc32(" ".join(map(str, facts)).encode())
