"""The cluster's catalog: one schema in a PostgreSQL database."""

import itertools
import re
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import psycopg

from rorqual.model import places
from rorqual.model.errors import BusyError, StorageError
from rorqual.store.database import Row, marks, migrations, scalar
from rorqual.store.database.postgres_arrays import array_literal
from rorqual.store.database.postgres_session import HangDetector, connect, explained

_LEAST_IN_BULK = 8  # Fewer rows go quicker one by one.
_MOST_IN_BULK = 20_000
_LONGEST_ARRAYS = 50_000_000  # Characters. The server takes no message of over 1 GB.
_LOCK_BUCKETS = 4096  # Keeps the locks on addresses within what a stock server has room for.
_LONGEST_TIMEOUT = 2**31 - 1  # Milliseconds.
_WRITER = -1
_ID_BITS = 48


class Postgres:
    """A lost connection fails the statement or transaction under way, and the next one connects anew.

    Threads may share it: a transaction keeps the others waiting.
    """

    is_shared = True
    for_update = "FOR UPDATE"
    skip_locked = "FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str, scripts: Sequence[str], *, create: bool) -> None:
        self.name = places.without_password(url)
        self._url, self._schema = places.split_schema(url)
        self._space = zlib.crc32(self._schema.encode()) >> 1  # Of this collection's advisory locks.
        self._ids_mark = (0x4000 | self._space >> 17) << _ID_BITS
        self._guard = threading.RLock()
        self._in_transaction = False
        self._is_writer = False
        self._session = {"application_name": "rorqual"}
        self._types: dict[str, dict[str, str]] = {}  # Of each table's columns.
        self._connection: psycopg.Connection | None = None
        self._hang_detector = HangDetector(self._url)
        try:
            self._migrate(scripts, create)
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, *parameters: object) -> list[Row]:
        return self._query(sql, parameters, binary=False)

    def query_among(self, sql: str, *parameters: object, among: Sequence[object]) -> list[Row]:
        if not among:
            return []
        # These bring most of the rows, and numbers are quicker to send and to read as they are stored.
        return self._query(sql.replace("IN (?)", "= ANY(?)"), (*parameters, array_literal(among)), binary=True)

    def _query(self, sql: str, parameters: Sequence[object], *, binary: bool) -> list[Row]:
        with self._cursor() as cursor:
            cursor.execute(_numbered(sql), _storable(parameters), binary=binary)
            return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if stored := list(map(_storable, rows)):
            with self._cursor() as cursor:
                cursor.executemany(_numbered(sql), stored)

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]], conflict: str = "") -> None:
        rest = iter(rows)
        with self.transaction():
            while some := list(itertools.islice(rest, _MOST_IN_BULK)):  # Making a row may take a query.
                self._insert(table, columns, some, conflict)

    def _insert(self, table: str, columns: Sequence[str], rows: list[Sequence[object]], conflict: str) -> None:
        names = ", ".join(columns)
        if len(rows) < _LEAST_IN_BULK:
            self.execute_many(f"INSERT INTO {table} ({names}) VALUES ({marks(len(columns))}) {conflict}", rows)
        elif conflict:  # COPY knows no conflicts.
            types = self._types_in(table)
            arrays = ", ".join(f"unnest(?::{types[column]}[])" for column in columns)
            self._execute_by_column(f"INSERT INTO {table} ({names}) SELECT {arrays} {conflict}", rows)
        else:
            with self._cursor() as cursor, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(_storable(row))

    def _execute_by_column(self, sql: str, rows: list[Sequence[object]]) -> None:
        arrays = [array_literal(column) for column in zip(*rows, strict=True)]
        if len(rows) == 1 or sum(map(len, arrays)) <= _LONGEST_ARRAYS:
            self.query(sql, *arrays)
            return
        del arrays
        self._execute_by_column(sql, rows[: len(rows) // 2])
        self._execute_by_column(sql, rows[len(rows) // 2 :])

    def _types_in(self, table: str) -> dict[str, str]:
        if table not in self._types:
            sql = "SELECT attname::text, atttypid::regtype::text FROM pg_attribute WHERE attrelid = ?::regclass"
            self._types[table] = dict(self.query(sql, table))
        return self._types[table]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guard:
            if self._in_transaction:
                yield
                return
            with self._cursor() as cursor, cursor.connection.transaction():
                self._in_transaction = True
                try:
                    yield
                finally:
                    self._in_transaction = False

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self.transaction():
            self.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield

    def lock(self, name: str) -> None:
        key = _LOCK_BUCKETS + (zlib.crc32(name.encode()) >> 2)
        self.query("SELECT pg_advisory_xact_lock(?::int, ?::int)", self._space, key)

    def try_locks(self, names: Collection[str]) -> set[str]:
        keys = {name: zlib.crc32(name.encode()) % _LOCK_BUCKETS for name in names}
        sql = "SELECT key FROM unnest(?::int[]) key WHERE pg_try_advisory_xact_lock(?::int, key)"
        held = {key for (key,) in self.query(sql, list(set(keys.values())), self._space)} if keys else set()
        return {name for name, key in keys.items() if key in held}

    def take_capture_ids(self, count: int) -> Sequence[int]:
        """A sequence is not in commit order, so a reader of the log could pass an id that is committed later.

        To prevent that, a writer first takes a lock whose key tells `last_capture_id` how low its ids may be.
        """
        self.query("SELECT pg_advisory_xact_lock_shared(? + last_value) FROM capture_ids", self._ids_mark)
        return [number for (number,) in self.query("SELECT nextval('capture_ids') FROM generate_series(1, ?)", count)]

    def last_capture_id(self) -> int:
        # Three statements, since each must see what was committed before it.
        taken = scalar(self, "SELECT last_value FROM capture_ids")
        lowest = scalar(
            self,
            "SELECT MIN(key) - $1 FROM (SELECT classid::bigint << 32 | objid::bigint AS key FROM pg_locks "
            "WHERE locktype = 'advisory' AND objsubid = 1 "
            "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) locks "
            f"WHERE key >> {_ID_BITS} = $1 >> {_ID_BITS}",
            self._ids_mark,
        )
        bound = taken if lowest is None else min(taken, lowest)
        return int(scalar(self, "SELECT COALESCE(MAX(id), 0) FROM captures WHERE id <= ?", bound))

    def now(self) -> float:
        return float(scalar(self, "SELECT date_part('epoch', clock_timestamp())"))

    def has_changed(self) -> bool:
        return False

    def tables(self) -> dict[str, list[str]]:
        sql = (
            "SELECT table_name::text, array_agg(column_name::text ORDER BY ordinal_position) "
            "FROM information_schema.columns WHERE table_schema = ? AND table_name <> 'format' GROUP BY 1"
        )
        return dict(self.query(sql, self._schema))

    def dump(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        with self.transaction():
            self.query(f"DECLARE dump CURSOR FOR SELECT {', '.join(columns)} FROM {table}")
            while rows := self.query("FETCH 5000 FROM dump"):
                yield from rows
            self.query("CLOSE dump")

    def resume_ids(self, last_capture: int) -> None:
        self.query("SELECT setval('capture_ids', ?)", last_capture)
        for table, columns in self.tables().items():
            if "id" in columns:
                self.query(f"SELECT setval(pg_get_serial_sequence(?, 'id'), MAX(id)) FROM {table}", table)

    def damage(self) -> list[str]:
        return []

    def compact(self) -> None:
        # The planner's statistics hold samples of the rows too.
        self.query(f"VACUUM (FULL, ANALYZE) {', '.join(self.tables())}")

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only one who starts crawls and removes pages. The server lets go when the session ends."""
        self._become_writer()
        try:
            yield
        finally:
            with self._guard:
                self._is_writer = False
                self.close()

    def has_writer(self) -> bool:
        sql = (
            "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid::bigint = ? "
            "AND objid::bigint = ? AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        return bool(self.query(sql, self._space, _WRITER % 2**32))

    def act_as(self, worker: int | None, lease: float) -> None:
        """Name the session, and have the server end it before its locks can cost others their leases."""
        self._session = {
            "application_name": self._session_name(worker) if worker else "rorqual",
            "idle_in_transaction_session_timeout": str(min(int(lease * 1000 / 2), _LONGEST_TIMEOUT)),
        }
        for name, value in self._session.items():
            self.query("SELECT set_config(?, ?, false)", name, value)

    def disconnect(self, worker: int) -> None:
        """End a worker's session, which may be stuck in a transaction."""
        self.query(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE application_name = ? AND datname = current_database() AND usename = current_user",
            self._session_name(worker),
        )

    def _session_name(self, worker: int) -> str:
        return f"rorqual {self._space:08x} worker {worker}"

    def _become_writer(self) -> None:
        if not scalar(self, "SELECT pg_try_advisory_lock(?::int, ?::int)", self._space, _WRITER):
            self.close()
            raise BusyError(
                f"{self.name} is busy: a crawl or another command is writing to it; "
                "wait for it or stop it, or help it with `rorqual worker`."
            )
        self._is_writer = True

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.RawCursor]:
        with self._guard:
            try:
                if self._connection is None or (self._connection.closed and not self._in_transaction):
                    self._connection = connect(self._url, {**self._session, "search_path": f'"{self._schema}"'})
                    if self._is_writer:
                        # Our own earlier session may not have noticed yet that it is lost.
                        self.query("SELECT pg_advisory_lock(?::int, ?::int)", self._space, _WRITER)
                with self._hang_detector.waiting_on(self._connection):
                    yield psycopg.RawCursor(self._connection)
            except psycopg.Error as error:
                raise explained(self.name, error, self._connection) from error

    def _migrate(self, scripts: Sequence[str], create: bool) -> None:
        version = self._version()
        if not version and not create:
            raise migrations.NoCollection(
                f"There is no collection in {self.name}; start one with `rorqual crawl URL --catalog ...`."
            )
        if not migrations.are_pending(self.name, version, scripts):
            return
        with self.transaction():
            self.lock("migration")
            if not self.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", self._schema):
                self.query(f'CREATE SCHEMA "{self._schema}"')
            if not (version := self._version()):  # Another process may have been quicker.
                if self.tables():
                    raise StorageError(f"The schema of {self.name} holds other tables; name a new one with ?schema=.")
                self.query("CREATE TABLE format (version INTEGER NOT NULL)")
            for statement in migrations.statements(scripts[version:], migrations.POSTGRES):
                self.query(statement)
            self.query("INSERT INTO format VALUES (?)", len(scripts))

    def _version(self) -> int:
        has_table = self.query("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'format'", self._schema)
        return int(scalar(self, "SELECT MAX(version) FROM format")) if has_table else 0


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def _storable(row: Sequence[object]) -> list[object]:
    """The schema keeps truth values as integers, and PostgreSQL's text cannot hold NUL."""
    stored = list(row)
    for index, value in enumerate(row):
        if type(value) is str:
            if "\0" in value:
                stored[index] = value.replace("\0", "\ufffd")
        elif type(value) is bool:
            stored[index] = int(value)
    return stored
