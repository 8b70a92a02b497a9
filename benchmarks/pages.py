"""How fast the pages of `rorqual serve` answer.

python -m benchmarks.pages [DIR] [--documents N] [--sites N] [--only TEXT] [--skip TEXT] [--growing]

Without a folder it makes the collection of benchmarks.search, and the addresses below name hosts of that one.
`--growing` imports further pages into the collection while it measures, so give it a copy.
"""

import argparse
import contextlib
import http.client
import multiprocessing
import re
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.search import Web
from benchmarks.servers import serving

PAGES = [
    "/",
    "/search?q=vacuum+full",
    "/search?q=table&offset=100",
    "/page?url=http://www.site0.example/0.html",  # The best linked.
    "/page?url=http://www.site9.example/5.html",
    "/audit",
    "/audit?rule=duplicate-title",
    "/stats",
    "/graph",
    "/graph?step=20",
    "/graph?offset=500",
    "/graph?within=www.site0.example",
    "/urls?role=page",
    "/urls?role=page&offset=150000",
    "/urls?role=asset",
    "/urls?status=200",
    "/urls?status=404",
    "/urls?outcome=queued",
    "/urls?role=page&site=www.site7.example",
    "/urls?type=text/html",
    "/urls?size=3-10kB&offset=100000",
    "/urls?run=1",
    "/urls?run=2&change=changed",
    "/query",
    "/query?" + urlencode({"query": "SELECT * { ?s ?p ?o } LIMIT 50"}),
]

PREPARING = re.compile(rb"<h1>One moment</h1>|are being gathered|>Counting")


def get(host, page):
    """The body, and the milliseconds that it took."""
    started = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection(host, timeout=600)) as connection:
        connection.request("GET", page, headers={"Accept": "text/html"})
        response = connection.getresponse()
        body = response.read()
    assert response.status == 200, f"{page}: {response.status}"
    return body, 1000 * (time.perf_counter() - started)


def prepare(host, pages):
    for page in pages:
        started = time.perf_counter()
        while PREPARING.search(get(host, page)[0]):
            time.sleep(0.5)
        if (seconds := time.perf_counter() - started) > 1:
            print(f"{page} was ready after {seconds:.0f} s", flush=True)


def report(host, pages, repeats):
    print(f"{'median':>9} {'worst':>9}")
    for page in pages:
        answers = []
        for _ in range(repeats):
            time.sleep(0.1)
            answers.append(get(host, page))
        times = [ms for _, ms in answers]
        waits = sum(bool(PREPARING.search(body)) for body, _ in answers)
        note = f" ({waits} of {repeats} preparing)" if waits else ""
        print(f"{statistics.median(times):6.0f} ms {max(times):6.0f} ms  {page}{note}", flush=True)


def grow(web, folder, stop):
    for start in range(web.documents, 2 * web.documents, 5000):
        if not stop.is_set():
            web.add_to(folder, range(start, start + 5000), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR")
    parser.add_argument("--growing", action="store_true")
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--sites", type=int, default=1050)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the pages with this in their address")
    parser.add_argument("--skip", metavar="TEXT", help="not the pages with this in their address")
    arguments = parser.parse_args()
    pages = [page for page in PAGES if arguments.only in page and not (arguments.skip and arguments.skip in page)]
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folder = arguments.folder
        if not folder:
            web = Web(arguments.documents, arguments.sites)
            folder = Path(scratch, "web")
            web.add_to(folder, range(arguments.documents), 1)
            web.add_to(folder, range(0, arguments.documents, 100), 2)
        host = urlsplit(stack.enter_context(serving(folder))).netloc
        prepare(host, pages)
        if arguments.growing:
            web = Web(arguments.documents, arguments.sites)
            stop = multiprocessing.Event()
            writer = multiprocessing.Process(target=grow, args=(web, folder, stop))
            writer.start()
            stack.callback(writer.join)
            stack.callback(stop.set)
            time.sleep(5)  # Until the first pages come in.
        report(host, pages, arguments.repeats)


if __name__ == "__main__":
    main()
