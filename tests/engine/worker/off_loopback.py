"""Run by the tests inside a network namespace, where 192.0.2.1 is this machine and nothing else exists."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import rorqual

ADDRESS = "192.0.2.1"
log = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        started = time.time()
        time.sleep({"/slow": 0.6, "/busy": 0.2}.get(self.path.partition("?")[0], 0))
        log.append((self.path, started, time.time()))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


server = ThreadingHTTPServer((ADDRESS, 80), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
del os.environ["RORQUAL_LOOPBACK_ONLY"]
options = {"scope": "page", "resolve": f"*.test:{ADDRESS}", "max_time": 60}

rorqual.crawl([f"http://one.test/{path}" for path in ("quick", "slow", "last")], "delays", **options)
_, quick, slow, last = log
log.clear()
seeds = [f"http://h{host}.test/busy?{page}" for host in range(8) for page in range(2)]
result = rorqual.crawl(seeds, "shared", delay=0, workers=3, ip_connections=2, **options)
seen = {
    "gap_after_quick": slow[1] - quick[2],
    "gap_after_slow": last[1] - slow[2],
    "most_at_once": max(sum(start <= moment < end for _, start, end in log) for _, moment, _ in log),
    "pages": result.pages,
}
print(json.dumps(seen))
