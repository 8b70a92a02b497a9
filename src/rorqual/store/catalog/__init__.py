"""The catalog: hosts, URLs, captures and links, with one small class for each group of tables.

The SQL here runs on both SQLite and PostgreSQL, through `store.database`, whose `migrations` define the tables.
These classes hold what a crawl needs. What only reports, imports and maintenance ask is in `queries`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from rorqual.model.extras import extra
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.settings import Settings
from rorqual.policy.scope import Forgotten, Roots, Rule, Scope
from rorqual.store.catalog.calls import Calls
from rorqual.store.catalog.captures import Captures
from rorqual.store.catalog.cookies import Cookies
from rorqual.store.catalog.facts import Facts
from rorqual.store.catalog.focus_counts import FocusCounts
from rorqual.store.catalog.hosts import Hosts
from rorqual.store.catalog.inbox import Inbox
from rorqual.store.catalog.items import Items
from rorqual.store.catalog.log import Log
from rorqual.store.catalog.requests import Requests
from rorqual.store.catalog.robots import RobotsFiles
from rorqual.store.catalog.runs import Runs
from rorqual.store.catalog.seeds import Seeds
from rorqual.store.catalog.sources import Claims, Sources
from rorqual.store.catalog.tombstones import Tombstones
from rorqual.store.catalog.urls import Urls
from rorqual.store.catalog.wants import Wants
from rorqual.store.catalog.warcs import WarcFile, Warcs
from rorqual.store.catalog.workers import Workers
from rorqual.store.database import Database
from rorqual.store.database.migrations import MIGRATIONS
from rorqual.store.database.sqlite import Sqlite

if TYPE_CHECKING:
    from rorqual.store.database.postgres import Postgres

FORMAT_VERSION = len(MIGRATIONS)

_MAX_REDIRECTS = 10


class Catalog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction = database.transaction
        self.facts = Facts(database)
        self.runs = Runs(database)
        self.seeds = Seeds(database, self.facts)
        self.tombstones = Tombstones(database)
        self.calls = Calls(database, self.facts)
        self.workers = Workers(database, self.facts, self.calls)
        self.hosts = Hosts(database)
        self.inbox = Inbox(database, self.hosts, self.facts)
        self.urls = Urls(database)
        self.requests = Requests(database)
        self.captures = Captures(database)
        self.log = Log(database, self.facts)
        self.warcs = Warcs(database, self.facts)
        self.robots = RobotsFiles(database)
        self.cookies = Cookies(database)
        self.wants = Wants(database)
        self.items = Items(database)
        self.focus_counts = FocusCounts(database)
        self.sources = Sources(database)
        self.claims = Claims(database)

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(Sqlite(path, MIGRATIONS))

    @classmethod
    def connect(cls, url: str, *, create: bool = False) -> Self:
        with extra("cluster", "A PostgreSQL catalog"):
            from rorqual.store.database.postgres import Postgres  # noqa: PLC0415

        return cls(Postgres(url, MIGRATIONS, create=create))

    @property
    def server(self) -> "Postgres | None":
        """The database, if it is one that machines share."""
        return cast("Postgres", self.database) if self.database.is_shared else None

    @property
    def file(self) -> Sqlite | None:
        """The database, if it is an embedded one."""
        return self.database if isinstance(self.database, Sqlite) else None

    def scope(self, settings: Settings, rules: Sequence[Rule] = ()) -> Scope:
        roots = Roots(self.seeds.after())
        forgotten = Forgotten(self.tombstones.names())
        return Scope(settings, roots, forgotten, rules, self.sources.delegated(), self.seeds.removed())

    def answer_at(self, url: str) -> Capture | None:
        """The stored response with content at a URL, or where its redirects end."""
        for _ in range(_MAX_REDIRECTS):
            entry = self.urls.get(url)
            logged = self.captures.last_answer(entry.capture) if entry else None
            if logged is None or logged.capture.location is None:
                return logged.capture if logged and logged.capture.has_content and logged.capture.warc else None
            url = logged.capture.location
        return None

    def answered_by(self, batch: Sequence[Logged]) -> dict[int, Entry]:
        """For each capture that is still the last answer to its request, that request's row. A failure is none."""
        entries = self.urls.get_many(logged.capture.url for logged in batch)
        found = {}
        for logged in batch:
            entry = entries.get(logged.capture.url)
            if entry and entry.capture != logged.id:
                answer = self.captures.last_answer(entry.capture)
                entry = entry if answer and answer.id == logged.id else None
            if entry := entry or self.urls.of_capture(logged.capture.url, logged.id):
                found[logged.id] = entry
        return found

    def move_times_back(self, seconds: float) -> None:
        """Shift the stored times that decide when the next request may go, after the clock was set back."""
        for change in (
            "hosts SET not_before = not_before - ? WHERE not_before > 0",
            "hosts SET due = due - ? WHERE due > 0",
            "urls SET due = due - ? WHERE outcome = 'queued' AND due > 0",
            "robots SET time = time - ? WHERE time > 0",
            "workers SET seen = seen - ?",
        ):
            self.database.query(f"UPDATE {change}", seconds)

    def retire_file(self, file: WarcFile) -> None:
        """Note that an empty or doomed file is gone. If captures still need it, it counts as missing instead."""
        if file.length and next(self.captures.in_file(file.name), None):
            self.warcs.expect_back(file.name)
        else:
            self.warcs.remove(file.name)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
