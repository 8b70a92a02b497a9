"""Where PostgreSQL differs from SQLite, or from its own defaults."""

import math
import os

import pytest

import rorqual
from benchmarks import servers
from rorqual.model.records import Capture
from rorqual.model.vocabulary import Role
from rorqual.store.catalog import Catalog

pytestmark = pytest.mark.lowest_versions


@pytest.fixture
def connect(postgres, closing, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    return lambda: closing(Catalog.connect(postgres.url(f"t{os.urandom(6).hex()}"), create=True))


def test_a_roles_own_settings_neither_round_numbers_nor_end_sessions(connect, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c extra_float_digits=0 -c statement_timeout=1min -c idle_session_timeout=1min")
    database = connect().database
    sql = "SELECT ?::float8, current_setting('statement_timeout'), current_setting('idle_session_timeout')"
    assert database.query(sql, 1798230749.0222049) == [(1798230749.0222049, "0", "0")]
    database.act_as(1, lease=1e9)


def test_one_session_can_upsert_different_columns_of_a_table(connect):
    database = connect().database
    rows = [(number, f"host{number}", "site", 0.5) for number in range(30)]
    database.insert("hosts", ("id", "name", "site"), [row[:3] for row in rows], "ON CONFLICT DO NOTHING")
    conflict = "ON CONFLICT (id) DO UPDATE SET due = excluded.due"
    database.insert("hosts", ("id", "name", "site", "due"), rows, conflict)
    assert database.query("SELECT id, name, site, due FROM hosts ORDER BY id") == rows


@pytest.mark.parametrize("longest", [50, 50_000_000])
def test_values_of_every_kind_are_upserted_and_found_as_they_are(connect, monkeypatch, longest):
    monkeypatch.setattr("rorqual.store.database.postgres._LONGEST_ARRAYS", longest)
    database = connect().database
    database.query("CREATE TABLE trial (id BIGINT PRIMARY KEY, plain TEXT, odd TEXT, data BYTEA, real FLOAT8, n INT8)")
    plain = ["", "NULL", " a ", "{b},c", "é\n\t😀", "'?$1", "%s", "null"]
    odd = ['"', "\\", 'a","b', '\\"}', None, "\\n", "NULL", Role.PAGE]
    data = [b"", b'\0\\"', None, bytearray(b"\xff"), b"NULL", b" ", b"{}", b","]
    reals = [0.1, math.inf, -math.inf, 1e-300, 1798230749.0222049, None, 3, 1e22]
    numbers = [True, False, None, 2**63 - 1, -(2**63), 0, 1, 2]
    rows = list(zip(range(8), plain, odd, data, reals, numbers, strict=True))
    columns = "id", "plain", "odd", "data", "real", "n"
    database.insert("trial", columns, rows, "ON CONFLICT DO NOTHING")
    assert database.query("SELECT * FROM trial ORDER BY id") == rows
    for row in rows:
        for column, value in zip(columns, row, strict=True):
            found = database.query_among(f"SELECT * FROM trial WHERE id = ? AND {column} IN (?)", row[0], among=[value])
            assert found == ([] if value is None else [row])
    database.insert("trial", ("id", "odd"), [(n, "a\0b") for n in range(8, 16)], "ON CONFLICT DO NOTHING")
    assert database.query_among("SELECT MIN(odd) FROM trial WHERE odd IN (?)", among=["a\0b"]) == [("a\ufffdb",)]


def test_the_log_is_compressed_if_that_is_allowed_and_nobody_has_chosen(connect, postgres, monkeypatch):
    assert connect().database.query("SHOW wal_compression") == [("lz4",)]
    with postgres.connect() as owner:
        owner.execute(f"CREATE ROLE plain LOGIN PASSWORD '{servers.PASSWORD}'")
        owner.execute("CREATE SCHEMA plain AUTHORIZATION plain")
    with Catalog.connect(postgres.url("plain").replace("rorqual@", "plain@"), create=True) as catalog:
        assert catalog.database.query("SHOW wal_compression") == [("off",)]
    monkeypatch.setenv("PGOPTIONS", "-c wal_compression=off")
    assert connect().database.query("SHOW wal_compression") == [("off",)]


def test_a_limit_of_the_server_is_not_waited_out(connect):
    with pytest.raises(rorqual.StorageError, match="index row") as raised:
        connect().facts.set(os.urandom(4000).hex(), 1)
    assert not isinstance(raised.value, rorqual.UnavailableError)


def test_compacting_leaves_no_sample_of_deleted_rows(connect):
    catalog = connect()
    ids = catalog.captures.append(1, [Capture(url, "page", 0, "fetched") for url in ("gone", "kept") * 2], {})
    catalog.database.query("ANALYZE captures")
    catalog.captures.delete(ids[::2])
    catalog.database.compact()
    sql = "SELECT most_common_vals::text FROM pg_stats WHERE schemaname = current_schema() AND attname = 'url'"
    assert catalog.database.query(sql) == [("{kept}",)]


def test_a_standby_is_refused(postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    standby = servers.PostgresServer(fsync="off")
    (standby.folder / "data/standby.signal").touch()
    with standby, pytest.raises(rorqual.UnavailableError, match="standby"):
        Catalog.connect(standby.url("rorqual"))
