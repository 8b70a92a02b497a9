"""A crawl of more hosts than a worker can keep busy."""

import contextlib
import socket
import subprocess
import threading
from pathlib import Path

import dns.message
import dns.rdatatype
import dns.rrset
import pytest

from rorqual.engine.job import Job
from rorqual.engine.supervisor import housekeeping
from rorqual.engine.worker.balancer import Balancer
from rorqual.engine.worker.budgets import Budget, Budgets
from rorqual.engine.worker.write_lock import WriteLock
from rorqual.model.records import Offer
from rorqual.model.settings import Bounds, Settings
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.calls import Call
from rorqual.store.storage import Location, Storage
from tests.helpers import links, ok_urls


@pytest.fixture
def catalog(closing):
    catalog = closing(Catalog.open(Path("catalog.sqlite")))
    catalog.calls.open(Call(1, 1, {}, 0, False, False))
    return catalog


def post(catalog, *names):
    catalog.inbox.post([Offer(f"http://{name}/", "page", "seed", 0) for name in names], Settings())


def test_the_oldest_mail_is_read_first(catalog):
    catalog.hosts.identify(["known.test"])
    post(catalog, "new.test")
    post(catalog, "known.test")
    assert catalog.hosts.waiting(1, 0, 1) == [catalog.hosts.get(name).id for name in ("new.test", "known.test")]


def test_a_host_makes_room_after_a_minute_but_only_if_another_waits(catalog):
    job = Job(None, 1, 1, Settings(), Bounds(), {}, worker=catalog.workers.join(1, 1, 30, "here", ""))
    balancer = Balancer(job, catalog, Budgets(job, catalog))
    post(catalog, "a.test", "b.test")
    hosts = balancer.lease([], 0, has_room=True, has_slots=True)
    for host in hosts:
        host.state.queued = 1000
    assert balancer.to_release(hosts, 100, has_room=False) == set()
    post(catalog, "c.test")
    assert balancer.to_release(hosts, 50, has_room=False) == set()
    assert balancer.to_release(hosts, 100, has_room=False) == {hosts[0]}


def test_one_worker_has_the_turn_at_a_time(closing):
    one, two = (closing(contextlib.closing(WriteLock(Path()))) for _ in range(2))
    assert (one.take(), one.take(), two.take()) == (True, True, False)
    one.end()
    assert (two.take(), one.take()) == (True, False)


@pytest.mark.lowest_versions
def test_a_slow_look_up_holds_up_no_other_host(serve, crawl, closing):
    """The name is answered only when the other site is done, whose pages come only once the name has been asked."""
    was_asked = threading.Event()
    is_done = threading.Event()
    names = closing(socket.socket(type=socket.SOCK_DGRAM))
    names.bind(("127.0.0.1", 0))

    def answer():
        while (packet := names.recvfrom(512))[0]:
            was_asked.set()
            is_done.wait(60)
            reply = dns.message.make_response(query := dns.message.from_wire(packet[0]))
            if query.question[0].rdtype == dns.rdatatype.A:
                reply.answer.append(dns.rrset.from_text("slow.test.", 60, "IN", "A", "127.0.0.1"))
            names.sendto(reply.to_wire(), packet[1])

    (thread := threading.Thread(target=answer, daemon=True)).start()
    quick = serve({"/": lambda _: was_asked.wait(60) and links("last"), "/last": lambda _: is_done.set() or links()})
    slow = f"http://slow.test:{serve({'/': links()}).ports[0]}/"
    collection = crawl([slow, quick.url], workers=1, dns_server=f"127.0.0.1:{names.getsockname()[1]}")
    names.sendto(b"", names.getsockname())
    thread.join()
    assert set(ok_urls(collection)) == {slow, quick.url, quick / "last"}


def test_a_checkpoint_waits_for_its_turn(serve, crawl, closing, monkeypatch):
    def is_in_the_file():
        """By another process: closing the file here would drop SQLite's locks."""
        return b"only in the log" in subprocess.check_output(["cat", storage.folder.catalog])

    monkeypatch.setattr(housekeeping, "_LEAST_BETWEEN_CHECKPOINTS", 0)
    crawl(serve({"/": "page"}).url)
    storage = closing(Storage(Location("crawl")))
    storage.folder.scratch.mkdir(exist_ok=True)
    storage.catalog.facts.set("note", "only in the log")
    tender = housekeeping.Housekeeping(storage)
    worker = closing(contextlib.closing(WriteLock(storage.folder.scratch)))
    worker.take()
    tender.checkpoint_if_due()
    assert not is_in_the_file()
    worker.end()
    tender.checkpoint_if_due()
    assert is_in_the_file()


@pytest.mark.parametrize(("spent", "tickets"), [(0, 6250), (99_500, 0)])
def test_a_worker_keeps_a_stock_of_pages_through_a_lull_but_not_near_the_limit(spent, tickets):
    assert Budget(100_000, keeps_stock=True).renew(spent, 0, 100_000, workers=2) == tickets
