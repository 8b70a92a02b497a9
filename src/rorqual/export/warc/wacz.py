"""Captures as a WACZ 1.1.1 package: a WARC file, its index, a list of pages, and their checksums."""

import hashlib
import json
import re
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Self, cast

from rorqual.export.warc.writer import WarcExport, Written
from rorqual.export.zip_stream import member_for
from rorqual.model.http import HTML_TYPES, Spool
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
_ANY_SIZE = 2**32
_PAGES_HEAD = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}


def write_wacz(
    storage: Storage, captures: Iterable[tuple[Capture, Role]], out: IO[bytes], about: Mapping[str, str], losses: Losses
) -> int:
    """Returns how many captures it holds. `out` need not be able to seek."""
    pages = Spool()
    count = 0
    pages.write(_line(_PAGES_HEAD))
    # The index is sorted on disk.
    with zipfile.ZipFile(out, "w") as package, scratch() as index:
        with _Resource(package, f"archive/{_WARC}", _ANY_SIZE) as warc:
            export = WarcExport(storage, cast(IO[bytes], warc), _WARC, about, index, losses)
            for capture, role in captures:
                written = export.add(capture, role)
                count += written is not None
                if written and not written.is_cut:  # A reader would replay a part as if it were the whole.
                    request = indexed_request(storage.archive, capture)
                    index.add_line(_index_line(capture, request, written))
                    if role == Role.PAGE and request.method == "GET" and _is_html(capture):
                        pages.write(_page_line(capture, count))
        resources = [
            warc.description(),
            _add(package, "indexes/index.cdx", index.sorted_lines(), count * 10_000),
            _add(package, "pages/pages.jsonl", iter(pages), pages.size),
        ]
        _describe(package, resources)
    return count


class _Resource:
    """A file of the package while it is written, with its checksum."""

    def __init__(self, package: zipfile.ZipFile, path: str, at_most: int) -> None:
        member = member_for(path)
        if path.endswith(".gz"):  # It is stored as it is, so that a reader can fetch one record by its range.
            member.compress_type = zipfile.ZIP_STORED
        member.file_size = at_most  # The size decides on ZIP64.
        self._path = path
        self._out = package.open(member, "w")
        self._digest = hashlib.sha256()
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._out.close()

    def write(self, block: bytes) -> int:
        self._digest.update(block)
        self._size += len(block)
        return self._out.write(block)

    def description(self) -> dict[str, object]:
        name = self._path.rpartition("/")[2]
        return {"name": name, "path": self._path, "hash": f"sha256:{self._digest.hexdigest()}", "bytes": self._size}


def _is_html(capture: Capture) -> bool:
    return capture.has_content and capture.content_type in HTML_TYPES


def _page_line(capture: Capture, number: int) -> bytes:
    url = address_of(capture.url)
    return _line({"id": str(number), "url": url, "ts": format_moment(capture.time), "title": capture.title or url})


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
    with _Resource(package, path, at_most) as resource:
        for block in blocks:
            resource.write(block)
    return resource.description()


def _line(value: Mapping[str, object]) -> bytes:
    return json.dumps(value).encode() + b"\n"
