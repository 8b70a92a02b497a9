"""The workers of the current call, what they have done, and the pages they may still fetch."""

import dataclasses

from rorqual.model.records import Tally
from rorqual.store.catalog.database import Database, scalar
from rorqual.store.catalog.facts import Facts

_TALLY = [field.name for field in dataclasses.fields(Tally)]


class Workers:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db, self._facts = database, facts

    def join(self) -> int:
        with self._db.transaction():
            worker = self._facts.take_numbers("workers")[0]
            self._db.query("INSERT INTO workers (id) VALUES (?)", worker)
        return worker

    def living(self) -> list[int]:
        return [worker for (worker,) in self._db.query("SELECT id FROM workers WHERE alive = 1")]

    def retire(self, worker: int) -> None:
        self._db.query("UPDATE workers SET alive = 0 WHERE id = ?", worker)
        self._db.query("DELETE FROM reservations WHERE worker = ?", worker)

    def clear(self) -> None:
        self._db.query("DELETE FROM workers")

    def report(self, worker: int, tally: Tally) -> None:
        sql = f"UPDATE workers SET {', '.join(f'{name} = ?' for name in _TALLY)} WHERE id = ?"
        self._db.query(sql, *(getattr(tally, name) for name in _TALLY), worker)

    def total(self) -> Tally:
        sums = ", ".join(f"COALESCE(SUM({name}), 0)" for name in _TALLY)
        return Tally(*self._db.query(f"SELECT {sums} FROM workers")[0])

    def reserved_by_others(self, allowance: str, worker: int) -> int:
        sql = "SELECT COALESCE(SUM(pages), 0) FROM reservations WHERE allowance = ? AND worker <> ?"
        return int(scalar(self._db, sql, allowance, worker))

    def reserve(self, allowance: str, worker: int, pages: int) -> None:
        self._db.query("DELETE FROM reservations WHERE allowance = ? AND worker = ?", allowance, worker)
        if pages:
            self._db.query("INSERT INTO reservations VALUES (?, ?, ?)", allowance, worker, pages)

    def strike(self, url: str, count: int) -> None:
        """Note that a worker died while reading this URL."""
        self._db.query(
            "INSERT INTO strikes VALUES (?, ?) ON CONFLICT (url) DO UPDATE SET count = strikes.count + excluded.count",
            url,
            count,
        )

    def struck_out(self, count: int) -> set[str]:
        return {url for (url,) in self._db.query("SELECT url FROM strikes WHERE count >= ?", count)}

    def pardon(self) -> None:
        self._db.query("DELETE FROM strikes")
