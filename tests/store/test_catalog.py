"""The contract that any catalog keeps."""

import sqlite3
from pathlib import Path

import pytest

from rorqual import FormatError, StorageError
from rorqual.model.records import Offer
from rorqual.model.settings import Settings
from rorqual.store.catalog import FORMAT_VERSION, Catalog
from rorqual.store.catalog.migrations import MIGRATIONS
from rorqual.store.catalog.sqlite import Sqlite
from tests.helpers import cli


@pytest.fixture
def catalog(closing):
    catalog = closing(Catalog.open(Path("catalog.sqlite")))
    catalog.inbox.post([Offer(f"http://h{number}.test/", "page", "seed", 0) for number in range(4)], Settings())
    return catalog


def lease(catalog, worker, now=0, greedy=False):
    return catalog.hosts.lease(worker, now, 10, greedy=greedy, urgent_only=False).hosts


def test_hosts_are_shared_fairly_and_have_one_owner(catalog):
    one, two = catalog.workers.join(), catalog.workers.join()
    first, second = lease(catalog, one), lease(catalog, two)
    assert (len(first), len(second), lease(catalog, one, greedy=True)) == (2, 2, [])
    assert {letter.host for letter in catalog.inbox.read(one, 99)} == {host.id for host in first}


def test_a_dead_workers_host_is_due_one_delay_later(catalog):
    dead = catalog.workers.join()
    host, *_ = lease(catalog, dead)
    catalog.inbox.delete(letter.id for letter in catalog.inbox.read(dead, 99))
    host.due, host.queued, host.delay = 0, 1, 7
    catalog.hosts.save([host])
    catalog.hosts.orphan(dead, now=100)
    catalog.workers.retire(dead)
    heir = catalog.workers.join()
    assert lease(catalog, heir, now=106) == []
    assert [(each.name, each.not_before) for each in lease(catalog, heir, now=107)] == [(host.name, 107)]


def test_hosts_at_one_address_go_to_one_worker(catalog):
    one = catalog.workers.join()
    hosts = lease(catalog, one)
    for host in hosts:
        host.address = "192.0.2.1"
    catalog.hosts.save(hosts)
    catalog.hosts.release(host.id for host in hosts[1:])
    assert lease(catalog, catalog.workers.join(), greedy=True) == []
    assert len(lease(catalog, one, greedy=True)) == 3


def test_a_transaction_is_all_or_nothing(catalog):
    with pytest.raises(ZeroDivisionError), catalog.transaction():
        catalog.facts.set("kept", True)
        raise ZeroDivisionError
    assert catalog.facts.get("kept") is None


def test_a_migration_keeps_the_rows_and_a_failed_one_changes_nothing(catalog):
    path = Path("catalog.sqlite")
    with pytest.raises(StorageError):
        Sqlite(path, [*MIGRATIONS, "DROP TABLE hosts;\nNONSENSE"])
    later = Sqlite(path, [*MIGRATIONS, "ALTER TABLE hosts ADD COLUMN rate REAL"])
    assert later.query("SELECT COUNT(*), MAX(rate) FROM hosts") == [(4, None)]
    later.close()
    with pytest.raises(FormatError):
        Catalog.open(path)


def test_a_newer_format_is_refused_by_name_and_left_alone(serve):
    cli("crawl", serve({"/": "page"}).url)
    connection = sqlite3.connect("crawl/catalog.sqlite")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    connection.close()
    before = Path("crawl/catalog.sqlite").read_bytes()
    for command in (["crawl"], ["status"], ["export", "pages"]):
        assert f"format version {FORMAT_VERSION + 1}" in cli(*command, expect=3).stderr
    assert Path("crawl/catalog.sqlite").read_bytes() == before


def test_a_damaged_catalog_is_a_sentence():
    Path("crawl").mkdir()
    Path("crawl/catalog.sqlite").write_bytes(b"not a database" * 99)
    assert "not a database" in cli("status", expect=3).stderr
