"""How fast the search index is built, follows a change, and answers.

python -m benchmarks.search [--only rate|scale] [--documents N] [--sites N] [--keep DIR]

`rate` indexes the PostgreSQL manual on 16 hosts, text extraction included. `scale` makes pages of paragraphs drawn
from that manual, so that words are as common or as rare as in real text, and asks the entries of the manual's index
and plain questions, as written and misspelt. If `--keep` names the folder of an earlier `scale`, it only asks again.
"""

import argparse
import io
import random
import statistics
import sys
import tempfile
import time
from html import escape
from pathlib import Path

import lxml.html
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import rorqual
from benchmarks import known_item, manuals, questions
from benchmarks.confinement import confine
from benchmarks.measure import measure

HOSTS = 16
PARAGRAPHS = 12
LOCAL_LINKS = 10
FOREIGN_LINKS = 2
QUERIES = 1000


def index(title, folder, pages):
    cost = measure([sys.executable, "-m", "rorqual", "search", "--index", "-d", folder])
    assert cost.exit_code == 0
    size = sum(file.stat().st_size for file in (folder / "indexes").rglob("*")) / 1e6
    print(
        f"{title}: {pages:,} pages in {cost.seconds:.1f} s, {pages / cost.seconds:,.0f} pages/s, "
        f"{cost.cpu_seconds:.1f} CPU s, {cost.peak_mb:.0f} MB in all processes, {size:,.0f} MB on disk",
        flush=True,
    )


def rate(folder):
    port = manuals.free_port()
    hosts = [f"127.0.0.{number}:{port}" for number in range(1, HOSTS + 1)]
    with manuals.nginx(folder / "nginx", hosts):
        rorqual.crawl([f"http://{host}/postgresql/index.html" for host in hosts], folder / "manual", assets=False)
    with rorqual.Collection(folder / "manual") as collection:
        pages = sum(1 for _ in collection.pages(ok=True))
    index(f"The manual on {HOSTS} hosts", folder / "manual", pages)


class Web:
    """Each page links to its site's home page, to others of its site, and to other sites, the first ones most."""

    def __init__(self, documents, sites):
        self.documents = documents
        self.sites = sites
        self.paragraphs = []
        self.titles = []
        for file in sorted(manuals.MANUALS["postgresql"].glob("*.html")):
            tree = lxml.html.parse(file)
            self.titles.append(escape(tree.findtext(".//title")))
            texts = (" ".join(each.text_content().split()) for each in tree.iter("p"))
            self.paragraphs += [f"<p>{escape(text)}</p>" for text in texts if len(text) > 80]

    def url(self, number):
        return f"http://www.site{number % self.sites}.example/{number // self.sites}.html"

    def title(self, number):
        return self.titles[number * 7919 % len(self.titles)]

    def page(self, number, edition):
        chance = random.Random(f"{number} {edition}")
        site = number % self.sites
        targets = [site, *(chance.randrange(site, self.documents, self.sites) for _ in range(LOCAL_LINKS))]
        targets += [int(self.documents * chance.random() ** 4) for _ in range(FOREIGN_LINKS)]
        links = "".join(f'<li><a href="{self.url(each)}">{self.title(each)}</a>' for each in targets)
        text = "".join(chance.choices(self.paragraphs, k=PARAGRAPHS))
        title = self.title(number)
        return (
            f"<title>{title}</title><nav><ul>{links}</ul></nav><main><h1>{title}</h1>{text}<p>edition{edition}</main>"
        )

    def add_to(self, folder, numbers, edition):
        """A new edition of a page has other text and other links."""
        path = folder.with_name("pages.warc")
        with path.open("wb") as file:
            writer = WARCWriter(file, gzip=False)
            for number in numbers:
                body = self.page(number, edition).encode()
                head = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
                record = writer.create_warc_record(
                    self.url(number), "response", io.BytesIO(body), len(body), http_headers=head
                )
                writer.write_record(record)
        rorqual.import_archives(path, folder)
        path.unlink()


def latency(title, ask, queries):
    times = []
    cpu_times = []
    for query in queries:
        started = time.perf_counter()
        cpu_started = time.process_time()
        ask(query)
        cpu_times.append(1000 * (time.process_time() - cpu_started))
        times.append(1000 * (time.perf_counter() - started))
    cuts = statistics.quantiles(times, n=100)
    cpu = statistics.quantiles(cpu_times, n=100)[94]
    print(
        f"{title}: median {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms ({cpu:.1f} of CPU), p99 {cuts[98]:.1f} ms",
        flush=True,
    )


def misspelt(query, slips=1):
    """Its longest word loses letters, from the third on."""
    word = max(query.split(), key=len)
    return query.replace(word, word[:2] + word[2 + slips :], 1)


def build(folder, documents, sites):
    web = Web(documents, sites)
    web.add_to(folder, range(documents), 1)
    index(f"{sites:,} sites", folder, documents)
    changed = random.Random(1).sample(range(documents), documents // 100)
    web.add_to(folder, changed, 2)
    index("A change of 1%", folder, len(changed))
    with rorqual.Collection(folder) as collection:
        assert collection.index() == documents and collection.search("edition2").total == len(changed)


def scale(folder, documents, sites):
    if not folder.exists():
        build(folder, documents, sites)
    entries = random.Random(1).sample(sorted(known_item.entries()["test"]), QUERIES)
    asked = [question for half in questions.questions("postgresql").values() for question in half]
    with rorqual.Collection(folder) as collection:
        print(f"Asked of {collection.index():,} pages")
        search = collection.search
        latency("Entries of the manual's index", search, entries)
        latency("The same as phrases", search, [f'"{entry}"' for entry in entries])
        latency("The same on one site", search, [f"{entry} site:site7.example" for entry in entries])
        latency("The same with a slip", search, map(misspelt, entries))
        latency("The same with two slips", search, [misspelt(entry, 2) for entry in entries])
        latency("Completing their first three letters", collection.complete, [entry[:3] for entry in entries])
        latency("Plain questions", search, asked)
        latency("The same with a slip", search, map(misspelt, asked))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("rate", "scale"))
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--sites", type=int, default=1050)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the collections in this folder")
    arguments = parser.parse_args()
    if arguments.only != "scale":
        confine()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        if arguments.only != "scale":
            rate(folder)
        if arguments.only != "rate":
            scale(folder / "web", arguments.documents, arguments.sites)


if __name__ == "__main__":
    main()
