"""Whether memory levels off: the same endless site, crawled to a smaller and to a larger number of known URLs."""

import os
import re
import sys
import tempfile

from benchmarks.measure import measure
from rorqual.lab import Reply, Server
from rorqual.lab.messages import NOT_FOUND


def tree(spread):
    """Page N links to pages 10N+1 to 10N+10; if `spread`, each on a host of its own."""

    def answer(request):
        page = re.fullmatch(r"/p/(\d+)", request.target)
        if not page:
            return NOT_FOUND
        port = request.host.rpartition(":")[2]
        children = range(10 * int(page[1]) + 1, 10 * int(page[1]) + 11)
        return Reply("".join(f'<a href="{f"//h{n}.localhost:{port}" * spread}/p/{n}">x</a>' for n in children))

    return answer


def main():
    os.environ["RORQUAL_LOOPBACK_ONLY"] = "1"
    print("| site | known URLs | all processes, MB | against the smaller |\n" + "|---" * 4 + "|")
    for name, spread in (("one host", False), ("a host for each URL", True)):
        smaller = None
        for pages in (5_000, 25_000) if spread else (10_000, 100_000):
            with Server(tree(spread), on_hit=lambda hit: None) as server, tempfile.TemporaryDirectory() as folder:
                seed = f"http://127.0.0.1:{server.ports[0]}/p/0"
                flags = ["-q", "-d", folder, "--scope", "any", "--max-pages", str(pages)]
                cost = measure([sys.executable, "-m", "rorqual", "crawl", seed, *flags], timeout=900)
            smaller = smaller or cost.peak_mb
            print(f"| {name} | {10 * pages:,} | {cost.peak_mb:.0f} | {cost.peak_mb / smaller:.2f} |", flush=True)


if __name__ == "__main__":
    main()
