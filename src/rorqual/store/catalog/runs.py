"""Runs: the numbered passes over a collection."""

from typing import NamedTuple

from rorqual.model.vocabulary import RunKind
from rorqual.store.database import Database


class Run(NamedTuple):
    id: int
    started: float
    finished: float | None
    stop_reason: str | None
    kind: RunKind

    @property
    def is_complete(self) -> bool:
        return bool(self.finished) and self.stop_reason != "server-errors"

    @property
    def recrawl_started(self) -> float | None:
        return self.started if self.kind == RunKind.RECRAWL else None


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def last(self) -> Run | None:
        rows = self._db.query("SELECT id, started, finished, stop_reason, kind FROM runs ORDER BY id DESC LIMIT 1")
        return _run(*rows[0]) if rows else None

    def all(self) -> list[Run]:
        return [_run(*row) for row in self._db.query(f"SELECT {', '.join(Run._fields)} FROM runs ORDER BY id")]

    def begin(self, now: float, kind: RunKind = RunKind.CRAWL) -> Run:
        last = self.last()
        run = Run(last.id + 1 if last else 1, now, None, None, kind)
        self._db.query("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", *run)
        return run

    def include(self, run: int, kind: RunKind, started: float) -> None:
        """For a run that is learnt of from its captures, in any order."""
        self._db.query("INSERT INTO runs VALUES (?, ?, NULL, NULL, ?) ON CONFLICT DO NOTHING", run, started, kind)
        self._db.query("UPDATE runs SET started = ? WHERE id = ? AND started > ?", started, run, started)

    def mark(self, run: int, stop_reason: str | None, finished: float | None = None) -> None:
        self._db.query("UPDATE runs SET stop_reason = ?, finished = ? WHERE id = ?", stop_reason, finished, run)


def _run(number: int, started: float, finished: float | None, stop_reason: str | None, kind: str) -> Run:
    return Run(number, started, finished, stop_reason, RunKind(kind))
