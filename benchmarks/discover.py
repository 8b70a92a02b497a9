"""`discover` on many names: python -m benchmarks.discover [NAMES]

dnsmasq answers on loopback. Half of the names exist, and each of those is a site with a `www.` and 50 links.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import measure
from rorqual.lab import Reply, Server
from rorqual.lab.messages import NOT_FOUND
from tests.support.name_server import dnsmasq

LINKS = "".join(f'<a href="/{number}">more</a>' for number in range(50))


def answer(request):
    return Reply(f"<title>{request.host.removeprefix('www.')}</title>{LINKS}") if request.target == "/" else NOT_FOUND


def main(count):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(answer, on_hit=lambda hit: None) as web,
        dnsmasq([], wildcard="live.test") as server,
    ):
        names = (f"site{number}.{'live' if number % 2 else 'dead'}.test\n" for number in range(count))
        Path(folder, "names").write_text("".join(names))
        flags = f"-q -o seeds --dns-server {server} --http-port {web.ports[0]} --https-port 0 --allow-private"
        cost = measure([sys.executable, "-m", "rorqual", "discover", "names", *flags.split()], cwd=folder)
        sites = len(Path(folder, "seeds").read_text().splitlines()) - 1
    print(
        f"{count:,} names, {sites:,} sites: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s CPU, {cost.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
