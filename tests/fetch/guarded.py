"""Run by the tests inside a network namespace, where two documentation addresses are this machine's own.

The guard takes both for private, and a private seed allows its own host and no other.
"""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import rorqual

SEED = "192.0.2.1"
NEIGHBOUR = "192.0.2.2"
TARGETS = [
    f"http://{host}/x" for host in (NEIGHBOUR, "127.0.0.1", "2130706433", "localhost", "inner.test", "[::ffff:7f00:1]")
]
connections = []


class Handler(BaseHTTPRequestHandler):
    def setup(self):
        connections.append(self.request.getsockname()[0])
        super().setup()

    def do_GET(self):
        is_redirect = self.path == "/redirect" or self.headers["Host"] == "robots.test"
        self.send_response(302 if is_redirect else 200)
        self.send_header("Location", f"http://{NEIGHBOUR}/redirected")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        if self.path == "/":
            self.wfile.write(
                "".join(f'<a href="{url}"></a><img src="{url}.png">' for url in [*TARGETS, "/redirect"]).encode()
            )

    def log_message(self, *arguments):
        pass


for address in (SEED, NEIGHBOUR, "127.0.0.1"):
    threading.Thread(target=ThreadingHTTPServer((address, 80), Handler).serve_forever, daemon=True).start()
del os.environ["RORQUAL_LOOPBACK_ONLY"]
options = {"scope": "any", "assets": True, "delay": 0, "retries": 0, "max_time": 60}
names = [f"inner.test:{NEIGHBOUR}", f"robots.test:{SEED}"]

result = rorqual.crawl([f"http://{SEED}/", "http://robots.test/"], "crawl", resolve=names, **options)
assert set(connections) == {SEED}, connections
assert result.refused["private-address"] >= 11, result
assert rorqual.Collection("crawl").why(f"http://{NEIGHBOUR}/redirected").outcome == "private-address"

rorqual.crawl((), "crawl", allow_private_host=f"{NEIGHBOUR}/32")
assert set(connections) == {SEED, NEIGHBOUR}, connections
rorqual.crawl((), "crawl", allow_private=True)
assert set(connections) == {SEED, NEIGHBOUR, "127.0.0.1"}, connections
