"""CPU time to rewrite each page of the Python manual for replay: `python -m benchmarks.replay [EVERY_NTH]`."""

import sys
import time

from benchmarks.manuals import MANUALS
from rorqual.read.document import Document
from rorqual.read.rewrite import rewrite


def main(step):
    root = MANUALS["python"]
    times = []
    size = 0
    for path in sorted(root.rglob("*.html"))[::step]:
        document = Document(f"http://localhost/{path.relative_to(root)}", path.read_bytes(), "text/html")
        started = time.process_time()
        rewrite(document, lambda url, _: f"/replay/2026/{url}")
        times.append(time.process_time() - started)
        size += len(document.body)
    times.sort()
    print(f"{len(times)} pages, {size / sum(times) / 1e6:.1f} MB/s")
    print(f"median {1000 * times[len(times) // 2]:.0f} ms, slowest {1000 * times[-1]:.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
