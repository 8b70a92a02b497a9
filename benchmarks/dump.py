"""Whether a dump is streamed: the cost of crawling and exporting one, and one ten times its size."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from isal import igzip

from benchmarks.measure import measure
from rorqual.lab import Reply, Server
from rorqual.lab.messages import NOT_FOUND
from rorqual.read.streams import blocks_of

RORQUAL = [sys.executable, "-m", "rorqual"]


def write_dump(path, triples):
    """Each subject is a document of its own, outside the scope, with a label and a link."""
    with igzip.open(path, "wt") as file:
        for number in range(triples // 2):
            subject = f"<http://data.test/{number}>"
            file.write(
                f'{subject} <urn:label> "Thing {number}"@en .\n{subject} <urn:next> <http://data.test/{number + 1}> .\n'
            )


def run(triples, folder):
    dump = folder / "dump.nt.gz"
    write_dump(dump, triples)

    def script():
        yield b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % dump.stat().st_size
        with dump.open("rb") as file:
            yield from blocks_of(file)

    with Server(lambda request: Reply(raw=script()) if request.target == "/dump" else NOT_FOUND) as server:
        crawl = measure([*RORQUAL, "crawl", f"http://127.0.0.1:{server.ports[0]}/dump", "--data", "-q"], cwd=folder)
    export = measure([*RORQUAL, "export", "rdf", "-o", "out.nq"], cwd=folder, stderr=subprocess.DEVNULL)
    with (folder / "out.nq").open("rb") as file:
        return crawl, export, sum(block.count(b"\n") for block in blocks_of(file))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=2_000_000, help="of the smaller dump")
    smaller = parser.parse_args().triples
    os.environ["RORQUAL_LOOPBACK_ONLY"] = "1"
    print("| triples | exported | crawl, s | crawl, MB | export, s | export, MB |\n" + "|---" * 6 + "|")
    for triples in (smaller, 10 * smaller):
        with tempfile.TemporaryDirectory() as folder:
            crawl, export, count = run(triples, Path(folder))
        costs = " | ".join(f"{cost.seconds:.0f} | {cost.peak_mb:.0f}" for cost in (crawl, export))
        print(f"| {triples:,} | {count:,} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
