import sqlite3
from pathlib import Path

import pytest

import rorqual
from rorqual.store.catalog import Catalog


def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(rorqual.StorageError, match=r"3\.35"):
        Catalog.open(Path("catalog.sqlite"))


def test_a_commit_that_lets_files_be_deleted_survives_a_power_cut():
    with Catalog.open(Path("catalog.sqlite")) as catalog:
        assert catalog.database.query("PRAGMA synchronous") == [(2,)]
