"""The race's yardstick: only what no archiving crawler can leave out, by Rorqual's own libraries, on every core.

It fetches, finds links, takes a WARC record's digests and compresses. It has no catalog, scope, politeness or recovery.
"""

import hashlib
import multiprocessing
import os
import sys

import pycurl
from isal import isal_zlib

from rorqual.read.document import Document
from rorqual.read.html.links import read_html


def crawl(seeds):
    multi = pycurl.CurlMulti()
    seen = set(seeds)
    queues = {}

    def start(handle):
        if queues[handle]:
            handle.url = queues[handle].pop()
            handle.parts = []
            handle.setopt(pycurl.URL, handle.url)
            handle.setopt(pycurl.WRITEFUNCTION, handle.parts.append)
            multi.add_handle(handle)
        else:
            del queues[handle]

    for seed in seeds:
        handle = pycurl.Curl()
        handle.setopt(pycurl.CAINFO, os.environ["SSL_CERT_FILE"])
        handle.folder = seed.rpartition("/")[0]
        queues[handle] = [seed]
        start(handle)
    with open(f"{os.getpid()}.gz", "wb") as archive:  # noqa: PTH123
        while queues:
            multi.perform()
            _, ended, failed = multi.info_read()
            assert not failed, failed
            if not ended:
                multi.select(0.01)
            for handle in ended:
                multi.remove_handle(handle)
                body = b"".join(handle.parts)
                payload_digest = hashlib.sha1(body).digest()
                block_digest = hashlib.sha1(body).digest()
                archive.write(payload_digest + block_digest)
                archive.write(isal_zlib.compress(body, 1, 31))
                links = read_html(Document(handle.url, body)).links if handle.url.endswith(".html") else ()
                for link in links:
                    if link.target not in seen and link.target.startswith(handle.folder):
                        seen.add(link.target)
                        queues[handle].append(link.target)
                start(handle)


if __name__ == "__main__":
    cores = os.cpu_count()
    with multiprocessing.Pool(cores) as pool:
        pool.map(crawl, [sys.argv[1 + core :: cores] for core in range(cores)])
