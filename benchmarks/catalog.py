"""The PostgreSQL catalog alone, driven by workers that fetch nothing.

A page has 50 links: 5 new ones, 5 to other hosts, and 40 to known pages of its own. Every one is looked up, though a
real worker remembers most of those that it has seen.
"""

import argparse
import multiprocessing
import os
import random
import statistics
import time

from benchmarks.servers import CREDENTIALS, PostgresServer
from rorqual.model.records import Capture, Entry, Link, Offer
from rorqual.model.settings import Settings
from rorqual.store.catalog import Catalog, link_sets
from rorqual.store.catalog.calls import Call

HOSTS = 200
WORKERS = 3
HOSTS_A_COMMIT = 20
PAGES_A_HOST = 50
SETTINGS = Settings()


def url(host, page):
    return f"http://www.site{host}.example/section/{page % 97}/article-{page}.html"


def fill(catalog, urls):
    """All of them queued, which is the most that a lease could have to look through."""
    catalog.calls.open(Call(1, 1, {}, 0, False, False))
    catalog.inbox.post([Offer(url(host, 0), "page", "seed", 0) for host in range(HOSTS)], SETTINGS)
    database = catalog.database
    database.query("DELETE FROM inbox")
    database.query(
        "INSERT INTO urls SELECT h.id, '/section/' || n % 97 || '/article-' || n || '.html', 'http', NULL, 'page', "
        "'link', 1, 0, '/section/1/article-1.html', 'queued', NULL, 1, n, 0, 0, NULL, NULL "
        "FROM hosts h, generate_series(0, ? - 1) n ORDER BY 1, 2",
        urls // HOSTS,
    )
    database.query("UPDATE hosts SET queued = ?, sequence = ?, due = 0", urls // HOSTS, urls // HOSTS)
    database.query("VACUUM ANALYZE")
    database.query("CHECKPOINT")


def lease(catalog, worker):
    with catalog.transaction():
        catalog.workers.hold(worker)
        return catalog.hosts.lease(worker, time.time(), HOSTS_A_COMMIT, lambda free: free, urgent_only=False).hosts


def with_queues(catalog, hosts):
    return [(host, catalog.urls.queue(host.id, host.name, PAGES_A_HOST)) for host in hosts]


def crawl_some(catalog, worker, draw, least_known):
    leased = with_queues(catalog, lease(catalog, worker))
    letters = catalog.inbox.read(worker, 20_000)
    captures = []
    packed = {}
    fetched = []
    rows = []
    outbox = []
    for host, entries in leased:
        number = int(host.name[8:-8])
        found = [o.url for each in letters if each.host == host.id for o in each.offers]
        for entry in entries:
            known = [url(number, int(draw.random() * host.sequence)) for _ in range(40)]
            new = [url(number, host.sequence + step) for step in range(5)]
            foreign = [url(draw.randrange(HOSTS), draw.randrange(least_known)) for _ in range(5)]
            host.sequence += 5
            found += known + new
            outbox += [Offer(target, "page", "link", 2, 0, entry.url) for target in foreign]
            link_set = link_sets.add([Link(target) for target in known + new + foreign], packed)
            digests = {"digest": draw.randbytes(32), "payload_digest": draw.randbytes(20), "link_set": link_set}
            place = {"record_id": f"<urn:uuid:{draw.randbytes(18).hex()}>", "warc": "w" * 43, "start": 1, "length": 1}
            about = {"status": 200, "content_type": "text/html", "title": "A title of the usual length, or so"}
            captures.append(Capture(entry.url, "page", time.time(), "fetched", **about, **digests, **place))
            fetched.append((host.id, entry))
        found = list(dict.fromkeys(found))
        stored = {entry.url for entry in catalog.urls.find(host.id, host.name, found)}
        rows += [
            (host.id, Entry(target, "page", "link", 2, 0, entries[0].url, rank=2.0, sequence=host.sequence))
            for target in found
            if target not in stored
        ]
        host.due = time.time()
    mail = catalog.inbox.address(outbox, SETTINGS)
    with catalog.transaction():
        catalog.workers.hold(worker)
        for (_, entry), number in zip(fetched, catalog.captures.append(1, captures, packed), strict=True):
            entry.outcome = "fetched"
            entry.status = 200
            entry.capture = number
        catalog.urls.save(fetched + rows)
        catalog.inbox.delete([letter.id for letter in letters])
        catalog.inbox.send(mail)
        catalog.hosts.save(host for host, _ in leased)
        catalog.hosts.release([host.id for host, _ in leased])
    return len(captures)


def simulate(address, seconds, least_known):
    with Catalog.connect(address) as catalog:
        worker = catalog.workers.join(1, 256, 3600, "here", "")
        began = time.monotonic()
        pages = 0
        draw = random.Random(worker)
        while time.monotonic() < began + seconds:
            pages += crawl_some(catalog, worker, draw, least_known)
        return pages / (time.monotonic() - began)


def lease_milliseconds(catalog):
    worker = catalog.workers.join(1, 256, 3600, "here", "")
    times = []
    for _ in range(100):
        began = time.perf_counter()
        hosts = lease(catalog, worker)
        between = time.perf_counter()
        leased = with_queues(catalog, hosts)
        times.append((between - began, time.perf_counter() - began))
        assert len(leased) == HOSTS_A_COMMIT
        for host, _ in leased:
            host.due = time.time()
        catalog.hosts.save(host for host, _ in leased)
        catalog.hosts.release([host.id for host, _ in leased])
    return " | ".join(f"{1000 * statistics.median(column):.1f}" for column in zip(*times, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 10_000_000])
    parser.add_argument("--seconds", type=int, default=30)
    arguments = parser.parse_args()
    os.environ.update(CREDENTIALS, RORQUAL_LOOPBACK_ONLY="1")
    print(
        "| URLs at first | a lease, ms | with queues | pages/s | checkpoints "
        "| deadlocks | bytes a URL | bytes a page, with links |"
    )
    print("|---" * 8 + "|")
    for size in arguments.sizes:
        tuning = {"shared_buffers": "4GB", "max_wal_size": "8GB"}
        with PostgresServer(**tuning) as server, Catalog.connect(server.url("bench"), create=True) as catalog:
            query = catalog.database.query
            fill(catalog, size)
            lease_cost = lease_milliseconds(catalog)
            with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
                rates = pool.starmap_async(
                    simulate, [(server.url("bench"), arguments.seconds, size // HOSTS)] * WORKERS
                )
                time.sleep(arguments.seconds / 3)
                query("CHECKPOINT")
                checkpoints = int(not rates.ready())
                rate = sum(rates.get())
            ((deadlocks,),) = query("SELECT SUM(deadlocks) FROM pg_stat_database")
            ((a_url,),) = query("SELECT pg_total_relation_size('urls') / COUNT(*) FROM urls")
            sizes = "pg_total_relation_size('captures') + pg_total_relation_size('link_sets')"
            ((a_page,),) = query(f"SELECT ({sizes}) / COUNT(*) FROM captures")
            figures = f"{lease_cost} | {rate:,.0f} | {checkpoints} | {deadlocks} | {a_url} | {a_page:,}"
            print(f"| {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
