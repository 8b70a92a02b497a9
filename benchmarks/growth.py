"""How the time and memory of each command grow from a collection to one ten times as large.

python -m benchmarks.growth [--pages N] [--shape sites|one-site|one-page-sites|identical] [--only TEXT] [--keep DIR]

Each command also runs on a collection of 20 pages. That time counts as start-up, and is subtracted for the ratio.
Every command starts without `indexes/`, so it pays for the whole of its view.
"""

import argparse
import base64
import hashlib
import random
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import uuid
import zlib
from pathlib import Path

from benchmarks.measure import measure
from rorqual.lab.words import prose

RORQUAL = Path(sysconfig.get_path("scripts"), "rorqual")
START_UP_PAGES = 20
FACTOR = 10
FILES = 2
SHAPES = {
    "sites": "sites of 200 pages",
    "one-site": "one site",
    "one-page-sites": "sites of one page",
    "identical": "one site, whose pages have the same bytes",
}
COMMANDS = (
    *("export pages", "export pages --text", "export links", "export rdf", "export warc -o {scratch}/out.warc.gz"),
    *("search --index", "graph", "diff", "check --json --fail-on never"),
)


class Web:
    """Every page links to the first, to twelve others, to a place in one, and to one that is missing."""

    def __init__(self, pages, shape):
        self.pages = pages
        self.shape = shape
        self.sites = {"sites": max(2, pages // 200), "one-page-sites": pages}.get(shape, 1)
        self.paragraphs = [prose(seed, 40) for seed in range(5000)]

    def url(self, number):
        name = number // self.sites
        return f"http://site{number % self.sites}.example/part{name % 7}/{name}.html"

    def html(self, number, edition):
        number = 0 if self.shape == "identical" else number
        chance = random.Random(f"{number} {edition}")
        site = number % self.sites
        near = [chance.randrange(site, self.pages, self.sites) for _ in range(9)]
        far = [int(self.pages * chance.random() ** 3) for _ in range(3)]
        links = [(self.url(each), prose(each, 3)) for each in (0, *near, *far)]
        links += [(self.url(near[0]) + "#text", "more"), (self.url(self.pages + number % 50), "missing")]
        menu = "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in links)
        text = "".join(f"<p>{each}</p>" for each in chance.choices(self.paragraphs, k=chance.randint(2, 16)))
        title = prose(number, 3)
        return (
            f'<!doctype html><html lang="en"><head><title>{title}</title><meta property="og:title" content="{title}">'
            f'</head><body><nav><ul>{menu}</ul></nav><main id="text"><h1>{title}</h1>{text}</main></body></html>'
        )

    def answer(self, number, run):
        """By the second run, a tenth of the pages have changed, and a fiftieth are gone."""
        fate = zlib.crc32(b"%d" % number) % 50 if run == 2 else 49
        status, body = ("404 Not Found", "Gone") if fate == 0 else ("200 OK", self.html(number, fate <= 5))
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
        return (head + body).encode()

    def write(self, folder, run):
        folder.mkdir()
        for part in range(FILES):
            with (folder / f"{part}.warc.gz").open("wb") as file:
                for number in range(part, self.pages, FILES):
                    file.write(record(self.url(number), f"2024-0{run}-01T00:00:00Z", self.answer(number, run)))
        return folder


def record(url, date, block):
    digest = base64.b32encode(hashlib.sha1(block, usedforsecurity=False).digest()).decode()
    header = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <{uuid.uuid5(uuid.NAMESPACE_URL, url + date).urn}>\r\n"
        f"WARC-Date: {date}\r\nWARC-Target-URI: {url}\r\nWARC-Block-Digest: sha1:{digest}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return zlib.compress(header.encode() + block + b"\r\n\r\n", 1, wbits=31)


def cost_of(collection, *arguments):
    shutil.rmtree(collection / "indexes", ignore_errors=True)
    with tempfile.TemporaryFile("w+") as messages:
        cost = measure([RORQUAL, *arguments, "-d", collection], stderr=messages, timeout=36_000)
        if cost.exit_code:
            messages.seek(0)
            raise subprocess.SubprocessError(f"{arguments} ended with {cost.exit_code}: {messages.read()}")
    return cost


def costs_at(scratch, pages, shape, only):
    scratch.mkdir(parents=True)
    web = Web(pages, shape)
    collection = scratch / "crawl"
    costs = {}
    for run, title in enumerate(("import", "import, a second run"), 1):
        files = web.write(scratch / f"run{run}", run)
        costs[title] = cost_of(collection, "import", files)
        shutil.rmtree(files)
    for command in (each for each in COMMANDS if each.startswith(only)):
        arguments = [word.format(scratch=scratch) for word in command.split()]
        costs[command.partition(" -o")[0].partition(" --json")[0]] = cost_of(collection, *arguments)
    print(f"Measured {pages:,} pages.", file=sys.stderr)
    return costs


def ratio(start_up, small, large):
    return f"{(large - start_up) / (small - start_up):.1f}" if small > start_up else "too quick to tell"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=4000, metavar="N", help="of the smaller collection")
    parser.add_argument("--shape", choices=SHAPES, default="sites")
    parser.add_argument("--only", metavar="TEXT", default="", help="measure only the commands whose names start so")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the collections in this new folder")
    arguments = parser.parse_args()
    if arguments.pages <= START_UP_PAGES:
        parser.error(f"--pages must be more than {START_UP_PAGES}")
    small = arguments.pages
    large = FACTOR * small
    sizes = (START_UP_PAGES, small, large)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(arguments.keep or scratch)
        found = [costs_at(root / str(pages), pages, arguments.shape, arguments.only) for pages in sizes]
    print(f"Two runs over {SHAPES[arguments.shape]}. Ratios are without start-up: the time on {START_UP_PAGES} pages.")
    print(f"\n| command | start-up, s | {small:,} pages, s | {large:,} pages, s | ratio | ratio of CPU ", end="")
    print(f"| {small:,} pages, MB | {large:,} pages, MB |\n{'|---' * 8}|")
    for title in found[0]:
        costs = [each[title] for each in found]
        seconds = [cost.seconds for cost in costs]
        cpu = [cost.cpu_seconds for cost in costs]
        peaks = [f"{max(cost.peak_mb, cost.largest_mb):.0f}" for cost in costs[1:]]
        cells = [title, *(f"{each:.2f}" for each in seconds), ratio(*seconds), ratio(*cpu), *peaks]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
