"""Gatherers and two levels of brokers against one central crawl; then search, and a change of 1%."""

import argparse
import hashlib
import http.client
import json
import os
import random
import statistics
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from urllib.parse import quote

import rorqual
from benchmarks.servers import serving
from rorqual.lab import Lab, Spec

QUERIES = 2000


@contextmanager
def timed(what):
    started = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - started:.1f} s", flush=True)


def documents(directory):
    """Their number, and a digest of each one's URL, body, title, text and links."""
    digests = []
    with rorqual.Collection(directory) as collection:
        for page in collection.pages(ok=True):
            facts = page.url, page.digest, page.title, page.content.text, sorted({link[:3] for link in page.links})
            digests.append(hashlib.sha256(repr(facts).encode()).digest())
    return len(digests), hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def pull_all(sources):
    """Returns the bytes moved."""
    results = [result for broker, urls in sources.items() for result in rorqual.pull(urls, broker)]
    assert not any(result.error for result in results), results
    return sum(result.bytes for result in results)


def search_at(url, words):
    """On a new connection each time."""
    with closing(http.client.HTTPConnection(url.split("/")[2], timeout=900)) as connection:
        connection.request("GET", f"/api/search?q={quote(words)}")
        return json.load(connection.getresponse())


def latencies(search, draw):
    """Of one to three words from a page's text, a fifth of them as a phrase."""
    with rorqual.Collection("top") as top:
        texts = [page.content.text.split() for page in top.pages(ok=True, shard=(0, 50))]
    found = []
    for _ in range(QUERIES):
        start = draw.randrange(50)
        words = " ".join(draw.choice(texts)[start : start + draw.randint(1, 3)])
        started = time.perf_counter()
        assert search(f'"{words}"' if draw.random() < 0.2 else words)["hits"]
        found.append(1000 * (time.perf_counter() - started))
    return statistics.median(found), statistics.quantiles(found, n=20)[-1]


def run(arguments, stack):
    web = stack.enter_context(
        Lab(Spec(hosts=arguments.sites, pages=arguments.pages, named=True), on_hit=lambda _: None)
    )
    gatherers = {f"gatherer-{n}": web.seeds[n :: arguments.gatherers] for n in range(arguments.gatherers)}
    with timed(f"{len(gatherers)} gatherers, one after the other"):
        for name, seeds in gatherers.items():
            rorqual.crawl(seeds, name, assets=False)
    urls = [stack.enter_context(serving(name)) for name in gatherers]
    sources = {f"broker-{n}": urls[n :: arguments.brokers] for n in range(arguments.brokers)}
    with timed(f"pulled by {len(sources)} brokers, with text extraction"):
        whole = pull_all(sources)
    top = {"top": [stack.enter_context(serving(name)) for name in sources]}
    with timed("pulled by the top broker"):
        whole += pull_all(top)
    with timed("indexed"), rorqual.Collection("top") as collection:
        collection.index()
    print(f"{whole / 1e6:.1f} MB moved", flush=True)
    if arguments.central:
        with timed("one central crawl"):
            rorqual.crawl(web.seeds, "central", assets=False)
        central = documents("central")
        federated = documents("top")
        assert central == federated and central[0] == len(list(web.pages())), (central, federated)
        print(f"both hold the same {central[0]:,} documents")

    draw = random.Random(1)
    search = partial(search_at, stack.enter_context(serving("top")))
    search("opening")
    print("queries over HTTP: median {:.1f} ms, 95th percentile {:.1f} ms".format(*latencies(search, draw)))

    edited = draw.sample(list(web.pages()), arguments.sites * arguments.pages // 100)
    for url in edited:
        web.edit(url, "freshly edited")
    for name, seeds in gatherers.items():
        with rorqual.Collection(name) as gatherer:
            gatherer.ping(*(url for url in edited if url.startswith(tuple(seeds))))
        rorqual.crawl((), name)  # It visits only what was pinged.
    with timed(f"{len(edited):,} changed pages, from the gatherers to a search at the top"):
        moved = pull_all(sources | top)
        assert search("freshly edited")["total"] == len(edited)
    print(f"they moved {moved / 1e6:.2f} MB, which is {moved / whole:.2%} of the first pull")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"sites": 1050, "pages": 167, "gatherers": 15, "brokers": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--central", action=argparse.BooleanOptionalAction, default=True, help="compare with one crawl")
    arguments = parser.parse_args()
    os.environ["RORQUAL_LOOPBACK_ONLY"] = "1"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.chdir(folder)
        run(arguments, stack)


if __name__ == "__main__":
    main()
