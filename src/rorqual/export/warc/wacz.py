"""Captures as a WACZ 1.1.1 package: a WARC file, its index, a list of pages, and their checksums."""

import hashlib
import json
import re
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from rorqual.export.warc.writer import WarcExport, Written
from rorqual.model.http import BLOCK, HTML_TYPES, Spool
from rorqual.model.records import Capture
from rorqual.model.request_key import address_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.units import format_moment
from rorqual.model.version import VERSION
from rorqual.model.vocabulary import Role
from rorqual.policy.cdx_query import body_as_query, cdx_key
from rorqual.store.scratch import scratch
from rorqual.store.storage import Storage
from rorqual.views.pages.losses import Losses
from rorqual.views.reports.cdx import indexed_request

_WARC = "data.warc.gz"
_PAGES_HEAD = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}


def write_wacz(
    storage: Storage, captures: Iterable[tuple[Capture, Role]], path: Path, about: Mapping[str, str], losses: Losses
) -> int:
    """Returns how many captures it holds."""
    pages = Spool()
    count = 0
    pages.write(_line(_PAGES_HEAD))
    # The index is sorted on disk.
    with tempfile.TemporaryFile(dir=path.parent) as warc, scratch() as index:
        export = WarcExport(storage, warc, _WARC, about, index, losses)
        for capture, role in captures:
            written = export.add(capture, role)
            count += written is not None
            if written and not written.is_cut:  # A reader would replay a part as if it were the whole.
                request = indexed_request(storage.archive, capture)
                index.add_line(_index_line(capture, request, written))
                if (
                    role == Role.PAGE
                    and request.method == "GET"
                    and capture.has_content
                    and capture.content_type in HTML_TYPES
                ):
                    url = address_of(capture.url)
                    moment = format_moment(capture.time)
                    pages.write(_line({"id": str(count), "url": url, "ts": moment, "title": capture.title or url}))
        warc.seek(0)
        with zipfile.ZipFile(path, "w") as package:
            resources = [
                _add(package, f"archive/{_WARC}", iter(partial(warc.read, BLOCK), b""), export.size),
                _add(package, "indexes/index.cdx", index.sorted_lines(), count * 10_000),
                _add(package, "pages/pages.jsonl", iter(pages), pages.size),
            ]
            _describe(package, resources)
    return count


def _index_line(capture: Capture, request: RequestSpec, written: Written) -> bytes:
    facts = {
        "url": request.url,
        "mime": "warc/revisit" if written.is_revisit else capture.content_type or "unk",
        "status": str(capture.status),
        "digest": written.digest,
        "length": str(written.length),
        "offset": str(written.offset),
        "filename": _WARC,
    }
    if request.method != "GET":
        facts |= {"method": request.method, "requestBody": body_as_query(request, for_wabac=True)}
    # wabac.js finds a revisit's original by its WARC-Refers-To-Date, so the index needs the milliseconds too.
    timestamp = re.sub(r"\D", "", format_moment(capture.time))
    return f"{cdx_key(request)} {timestamp} ".encode() + _line(facts)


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
    member.external_attr = 0o644 << 16
    member.file_size = at_most  # The size decides on ZIP64.
    digest = hashlib.sha256()
    size = 0
    with package.open(member, "w") as out:
        for block in blocks:
            digest.update(block)
            size += out.write(block)
    return {"name": path.rpartition("/")[2], "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": size}


def _line(value: Mapping[str, object]) -> bytes:
    return json.dumps(value).encode() + b"\n"
