"""Damage in the archive never passes for what the server sent."""

import gzip
import random
import zlib
from pathlib import Path

import pytest

from rorqual.lab import Reply
from rorqual.store.archive.reader import DamagedRecord


def test_a_large_body_whose_record_is_damaged_gives_no_text(serve, crawl):
    noise = random.Random(1).randbytes(200_000).hex()
    site = serve({"/": Reply(gzip.compress(f"<p>{noise}".encode()), headers={"Content-Encoding": "gzip"})})
    collection = crawl(site.url)
    page = collection.page(site.url)
    path = Path("crawl/archive", page.warc)
    whole = path.read_bytes()
    record = zlib.decompressobj(31)
    record.decompress(whole[page.offset :])
    for place in range(page.offset + 20, len(whole) - len(record.unused_data), 4999):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        with pytest.raises(DamagedRecord):
            _ = collection.page(site.url).text
