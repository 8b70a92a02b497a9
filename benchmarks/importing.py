"""Records a second and memory of `rorqual import`, on files that warcio writes.

python -m benchmarks.importing [--pages N]
"""

import argparse
import io
import random
import shutil
import sys
import tempfile
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import rorqual
from benchmarks.measure import measure
from rorqual.lab.words import prose

FILES = 4
HOSTS = 50
LINKS = 40


def write_files(folder, pages):
    """A response and a request for each page, of about 12 KB. Each URL is captured twice, in no order of time."""
    folder.mkdir()
    chance = random.Random(1)
    texts = [prose(seed, 1500) for seed in range(50)]
    for part in range(FILES):
        with (folder / f"{part}.warc.gz").open("wb") as file:
            writer = WARCWriter(file)
            for number in range(part * pages // FILES, (part + 1) * pages // FILES):
                name = number % (pages // 2)
                url = f"http://host{name % HOSTS}.example/{name}"
                links = "".join(f'<a href="/{chance.randrange(pages)}">link</a>' for _ in range(LINKS))
                body = f"<title>{number}</title>{links}<p>{chance.choice(texts)}".encode()
                dated = {"WARC-Date": f"{chance.randrange(2000, 2025)}-01-01T00:00:00Z"}
                head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
                asked = StatusAndHeaders(f"GET /{name} HTTP/1.1", [], is_http_request=True)
                writer.write_request_response_pair(
                    writer.create_warc_record(url, "request", http_headers=asked),
                    writer.create_warc_record(
                        url, "response", io.BytesIO(body), len(body), warc_headers_dict=dated, http_headers=head
                    ),
                )


def report(title, pages, collection, *arguments):
    cost = measure([sys.executable, "-m", "rorqual", "import", "-d", collection, *arguments])
    with rorqual.Collection(collection) as imported:
        assert cost.exit_code == 0 and sum(1 for _ in imported.pages(ok=True)) == pages // 2
    rate = 2 * pages / cost.seconds
    print(f"| {title} | {2 * pages:,} | {rate:,.0f} | {cost.cpu_seconds:.1f} | {cost.peak_mb:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pages", type=int, default=10_000, help="of the smaller size; the larger has five times as many"
    )
    smaller = parser.parse_args().pages
    print("| job | records | records/s | CPU s | peak MB, all processes |\n|---|---|---|---|---|")
    for pages in (smaller, 5 * smaller):
        with tempfile.TemporaryDirectory() as scratch:
            files = Path(scratch, "files")
            collection = Path(scratch, "crawl")
            write_files(files, pages)
            report("import, 1 process", pages, collection, files, "--workers", "1")
            shutil.rmtree(collection)
            report("import, 2 processes", pages, collection, files, "--workers", "2")
            report("import again, 2 processes", pages, collection, files, "--workers", "2")
            for path in collection.glob("catalog.sqlite*"):
                path.unlink()
            report("rebuild, 2 processes", pages, collection, "--rebuild", "--workers", "2")


if __name__ == "__main__":
    main()
