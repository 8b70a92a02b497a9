"""The contract that any catalog keeps."""

import itertools
import random
import sqlite3
from pathlib import Path

import pytest

from rorqual import FormatError, StorageError
from rorqual.model.records import Capture, Entry, Link, Offer, RobotsFile, Seed
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Action, Reason, Role, RunKind
from rorqual.model.wants import Want
from rorqual.store.catalog import FORMAT_VERSION, Catalog, link_sets
from rorqual.store.catalog.calls import Call
from rorqual.store.catalog.warcs import WarcState
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.database.migrations import MIGRATIONS
from rorqual.store.database.postgres import Postgres
from rorqual.store.database.sqlite import Sqlite
from tests import helpers
from tests.helpers import cli

pytestmark = pytest.mark.on_both


@pytest.fixture
def connect(closing):
    """Another connection to the test's catalog."""

    def open_one(scripts=MIGRATIONS):
        url = helpers.places_for("crawl").get("catalog")
        return closing(Catalog(Postgres(url, scripts, create=True) if url else Sqlite(Path("catalog.sqlite"), scripts)))

    return open_one


@pytest.fixture
def catalog(connect):
    catalog = connect()
    catalog.calls.open(Call(1, 1, {}, 0, False, False))
    catalog.inbox.post([Offer(f"http://h{number}.test/", "page", "seed", 0) for number in range(4)], Settings())
    return catalog


def join(catalog):
    return catalog.workers.join(1, 8, 30, "here", "")


def lease(catalog, worker, now=0, share=10):
    with catalog.transaction():
        return catalog.hosts.lease(worker, now, 10, lambda free: share, urgent_only=False).hosts


def test_a_host_has_one_owner_who_alone_gets_its_mail(catalog):
    one = join(catalog)
    two = join(catalog)
    first = lease(catalog, one, share=2)
    second = lease(catalog, two)
    assert (len(first), len(second), lease(catalog, one)) == (2, 2, [])
    assert {letter.host for letter in catalog.inbox.read(one, 99)} == {host.id for host in first}


def test_a_dead_workers_host_is_due_one_delay_later(catalog):
    dead = join(catalog)
    host, *_ = lease(catalog, dead)
    catalog.inbox.delete([letter.id for letter in catalog.inbox.read(dead, 99)])
    host.due = 0
    host.queued = 1
    host.delay = 7
    catalog.hosts.save([host])
    catalog.hosts.orphan(dead, now=100)
    catalog.workers.retire(dead)
    heir = join(catalog)
    assert lease(catalog, heir, now=106) == []
    assert [(each.name, each.not_before) for each in lease(catalog, heir, now=107)] == [(host.name, 107)]


def test_hosts_at_one_address_go_to_one_worker(catalog):
    one = join(catalog)
    hosts = lease(catalog, one, share=2)
    for host in hosts:
        host.address = "192.0.2.1"
    catalog.hosts.save(hosts)
    catalog.hosts.release([host.id for host in hosts[1:]])
    assert {host.address for host in lease(catalog, join(catalog))} == {None}
    assert len(lease(catalog, one)) == 1


def test_a_lease_that_was_renewed_does_not_expire_and_one_that_expired_is_not_renewed(catalog):
    workers = catalog.workers
    worker = join(catalog)
    later = catalog.database.now() + 100
    assert (workers.overdue(later - 100), workers.overdue(later)) == ([], [worker])
    assert workers.renew(worker, later + 1) and not workers.retire(worker, if_expired_at=later)
    assert workers.retire(worker, if_expired_at=later + 2)
    assert (workers.renew(worker, later + 9), workers.hold(worker), workers.has_left(worker)) == (False, False, False)


def test_no_worker_joins_a_call_that_has_ended(catalog):
    assert (catalog.calls.close(1, "max-pages"), catalog.calls.close(1, "finished")) == (True, False)
    assert (join(catalog), catalog.calls.last().stop_reason) == (None, "max-pages")


@pytest.mark.parametrize("count", [2, 2100])
def test_keys_of_any_length_are_kept_apart_and_come_back_whole(catalog, count):
    noise = random.Random(1).randbytes(20_000).hex()  # It does not compress into an index entry.
    urls = [f"http://h0.test/{noise[: 40_000 if n < 2 else 700]}/{n}" for n in range(count)]
    for _ in range(2):
        catalog.urls.save((catalog.hosts.get("h0.test").id, Entry(url, "page", "link", 1, 0, None)) for url in urls)
    assert sorted(entry.url for page in catalog.urls.all() for _, entry in page) == sorted(urls)
    url = catalog.urls.get(urls[1]).url
    catalog.seeds.add([Seed(url)])
    catalog.tombstones.add(url, 0)
    catalog.workers.strike(url, 9)
    catalog.robots.save([(RobotsFile(url, 0), None)])
    catalog.items.replace({Want.of(url): ["{}"]})
    catalog.cookies.save("test", {noise: url})
    kept = catalog.seeds.given(), catalog.tombstones.names(), [*catalog.workers.struck_out(9)]
    assert (*kept, [catalog.robots.get(url).url], catalog.cookies.of_site("test")) == ([urls[1]],) * 5


@pytest.mark.parametrize("count", [1, 100])
def test_no_text_breaks_a_batch(catalog, count):
    title = "a\tb\n\\N\\.'\"?$1%s \U0001f40b"
    ids = catalog.captures.append(1, [Capture("http://a/", "page", 0, "x", "\0", title=title, stale=True)] * count, {})
    found = catalog.captures.get(ids).values()
    assert [(each.capture.title, len(each.capture.detail), each.capture.stale) for each in found] == [
        (title, 1, 1)
    ] * count


def test_a_transaction_is_all_or_nothing(catalog):
    with pytest.raises(ZeroDivisionError), catalog.transaction():
        catalog.facts.set("kept", True)
        raise ZeroDivisionError
    assert catalog.facts.get("kept") is None


def test_a_migration_keeps_the_rows_and_a_failed_one_changes_nothing(catalog, connect):
    with pytest.raises(StorageError):
        connect([*MIGRATIONS, "DROP TABLE hosts;\nNONSENSE"])
    later = connect([*MIGRATIONS, "ALTER TABLE hosts ADD COLUMN rate REAL"])
    assert later.database.query("SELECT COUNT(*), MAX(rate) FROM hosts") == [(4, None)]
    with pytest.raises(FormatError):
        connect()


@pytest.mark.embedded
def test_a_newer_format_is_refused_by_name_and_left_alone(serve):
    cli("crawl", serve({"/": "page"}).url)
    connection = sqlite3.connect("crawl/catalog.sqlite")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    connection.close()
    before = Path("crawl/catalog.sqlite").read_bytes()
    for command in (["crawl"], ["status"], ["export", "pages"]):
        assert f"format version {FORMAT_VERSION + 1}" in cli(*command, expect=3).stderr
    assert Path("crawl/catalog.sqlite").read_bytes() == before


@pytest.mark.embedded
def test_a_damaged_catalog_is_a_sentence():
    Path("crawl").mkdir()
    Path("crawl/catalog.sqlite").write_bytes(b"not a database" * 99)
    assert "not a database" in cli("status", expect=3).stderr


def test_the_link_sets_of_one_site_sort_side_by_side():
    packed = {}
    hosts = {
        link_sets.add([Link(f"http://{host}/style.css"), Link(f"http://elsewhere.test/{page}")], packed): host
        for page in range(20)
        for host in ("a.test", "b.test", "c.test")
    }
    assert [len(list(run)) for _, run in itertools.groupby(sorted(hosts), hosts.get)] == [20, 20, 20]


@pytest.mark.parametrize("count", [1, 30], ids=["by statements", "in bulk"])
def test_an_enum_is_stored_as_its_value_and_comes_back_as_a_member(catalog, count):
    urls = [f"http://h0.test/{number}" for number in range(count)]
    run = catalog.runs.begin(0.0, RunKind.RECRAWL)
    ids = catalog.captures.append(run.id, [Capture(url, Role.ASSET, 0.0, "fetched") for url in urls], {})
    entry = Entry(urls[0], Role.DATA, Reason.SEE_OTHER, 0, 0, None)
    catalog.urls.put(entry)
    catalog.database.insert("warcs", ("name", "state"), [(url, WarcState.FULL) for url in urls])
    worker = join(catalog)
    catalog.inbox.post([entry.as_offer(Action.RETRY)], Settings())
    catalog.database.query("UPDATE hosts SET worker = ?", worker)

    assert catalog.database.query("SELECT role, reason FROM urls") == [("data", "see-other")]
    assert catalog.database.query("SELECT DISTINCT state FROM warcs") == [("full",)]
    assert catalog.runs.last().kind is RunKind.RECRAWL
    assert catalog.captures.one(ids[-1]).capture.role is Role.ASSET
    assert catalog.urls.get(entry.url).role is Role.DATA
    assert catalog.warcs.all()[0].state is WarcState.FULL
    assert catalog.workers.all()[0].state is WorkerState.WORKING
    (offer,) = [offer for batch in catalog.inbox.read(worker, 100) for offer in batch.offers if offer.action]
    assert offer.role is Role.DATA
    assert offer.action is Action.RETRY
