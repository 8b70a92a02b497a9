"""The rate of 1 to 8 workers on PostgreSQL and S3, where latency is the limit."""

import os
import signal
import tempfile
import time
from contextlib import ExitStack

from benchmarks.chaos import RORQUAL, start
from benchmarks.servers import CREDENTIALS, PostgresServer, S3Server
from rorqual.lab import Lab, Spec

CONCURRENCY = 8
SETTLING = 10
WINDOW = 20


def rate(count, postgres, s3):
    """Answers with status 200 for pages, in the server's log, once all workers have had time to join."""
    with Lab(Spec(hosts=200, pages=2000, latency=0.2)) as web, ExitStack() as stack:
        name = f"workers_{count}"
        catalog = postgres.url(name)
        places = ["--catalog", catalog, "--archive", s3.url(name), "--concurrency", str(CONCURRENCY)]
        leader = start([*RORQUAL, "crawl", *web.seeds, "-d", name, *places, "--workers", "0", "-q"], stack)
        for _ in range(count):
            start([*RORQUAL, "worker", "--catalog", catalog, "-q", "--wait"], stack)
        while len(web.log) < 5 * 200:  # Past each host's robots.txt, sitemap and assets.
            assert leader.poll() is None
            time.sleep(0.1)
        time.sleep(SETTLING + WINDOW)
        end = time.time()
        pages = {hit.url for hit in web.log if hit.status == 200 and "/page/" in hit.url and hit.ended > end - WINDOW}
        leader.send_signal(signal.SIGINT)
        leader.wait()
    return len(pages) / WINDOW


def main():
    os.environ.update(CREDENTIALS, RORQUAL_LOOPBACK_ONLY="1")
    with tempfile.TemporaryDirectory() as folder, PostgresServer() as postgres, S3Server() as s3:
        os.chdir(folder)
        os.environ["TMPDIR"] = folder
        print("| workers | pages/s | times one worker |\n|---|---|---|")
        rates = {}
        for count in (1, 4, 8):
            rates[count] = rate(count, postgres, s3)
            print(f"| {count} | {rates[count]:.1f} | {rates[count] / rates[1]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
