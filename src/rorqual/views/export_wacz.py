"""Captures as a WACZ 1.1.1 package: a WARC file, its index, a list of pages, and their checksums."""

import hashlib
import json
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from rorqual.model.http import BLOCK, HTML_TYPES, Head, Spool
from rorqual.model.records import Capture
from rorqual.model.units import format_moment
from rorqual.model.version import VERSION
from rorqual.policy.variants import plain
from rorqual.store.archive import records
from rorqual.store.archive.reader import Record
from rorqual.store.storage import Storage
from rorqual.views.cdx import surt
from rorqual.views.export_warc import WarcExport
from rorqual.views.index_file import scratch
from rorqual.views.mementos import timestamp_of

_WARC = "data.warc.gz"
_PAGES_HEAD = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}


def write_wacz(storage: Storage, captures: Iterable[tuple[Capture, str]], path: Path, about: Mapping[str, str]) -> int:
    """Returns how many captures it holds."""
    pages, count = Spool(), 0
    pages.write(_line(_PAGES_HEAD))
    # SQLite sorts the index on disk.
    with tempfile.TemporaryFile(dir=path.parent) as warc, scratch() as index:
        index.execute("CREATE TABLE lines (line BLOB)")
        export = WarcExport(storage, warc, _WARC, about, index)
        for count, (capture, role) in enumerate(captures, 1):
            start = export.size
            export.add(capture, role)
            if line := _index_line(warc, start, capture):
                index.execute("INSERT INTO lines VALUES (?)", [line])
                if role == "page" and capture.status == 200 and capture.content_type in HTML_TYPES:
                    url, moment = plain(capture.url), format_moment(capture.time)
                    pages.write(_line({"id": str(count), "url": url, "ts": moment, "title": capture.title or url}))
            warc.seek(export.size)
        warc.seek(0)
        lines = (line for (line,) in index.execute("SELECT line FROM lines ORDER BY line"))
        with zipfile.ZipFile(path, "w") as package:
            resources = [
                _add(package, f"archive/{_WARC}", iter(partial(warc.read, BLOCK), b""), export.size),
                _add(package, "indexes/index.cdx", lines, count * 10_000),
                _add(package, "pages/pages.jsonl", iter(pages), pages.size),
            ]
            _describe(package, resources)
    return count


def _index_line(warc: IO[bytes], start: int, capture: Capture) -> bytes | None:
    """From the record as it was written. A 304 gets no line, so that a reader takes the response before it."""
    warc.seek(start)
    record = Record(warc, _WARC)
    head, payload = record.http_message()
    for _ in payload:
        pass
    if record.fields.get("WARC-Profile") == records.NOT_MODIFIED_PROFILE:
        return None
    url = plain(capture.url)
    facts = {
        "url": url,
        "mime": "warc/revisit" if record.fields["WARC-Type"] == "revisit" else capture.content_type or "unk",
        "status": str(Head(head).status or capture.status),
        "digest": record.fields.get("WARC-Payload-Digest"),
        "length": str(warc.tell() - start),
        "offset": str(start),
        "filename": _WARC,
    }
    return f"{surt(url)} {timestamp_of(capture.time)} ".encode() + _line(facts)


def _describe(package: zipfile.ZipFile, resources: list[dict[str, object]]) -> None:
    description = {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "software": f"Rorqual {VERSION}",
        "created": format_moment(time.time()),
        "resources": resources,
    }
    added = _add(package, "datapackage.json", iter([_line(description)]))
    _add(package, "datapackage-digest.json", iter([_line({"path": added["path"], "hash": added["hash"]})]))


def _add(package: zipfile.ZipFile, path: str, blocks: Iterator[bytes], at_most: int = 0) -> dict[str, object]:
    """The WARC file is stored as it is, so that a reader can fetch one record by its range."""
    member = zipfile.ZipInfo(path, time.gmtime()[:6])
    member.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
    member.external_attr, member.file_size = 0o644 << 16, at_most  # The size decides on ZIP64.
    digest, size = hashlib.sha256(), 0
    with package.open(member, "w") as out:
        for block in blocks:
            digest.update(block)
            size += out.write(block)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size}


def _line(value: Mapping[str, object]) -> bytes:
    return json.dumps(value).encode() + b"\n"
