"""Summaries to and from SOIF. An imported file is a source like any that is pulled."""

import contextlib
import gzip
import hashlib
import itertools
import mmap
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING

from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.federation.pulled import SOIF, Pulled
from rorqual.model.errors import UsageError
from rorqual.model.units import parse_stated_date
from rorqual.policy.urls import resolve
from rorqual.read.soif import SoifError, SoifObject, is_soif, objects_in, soif_object
from rorqual.store.catalog.sources import Feeder
from rorqual.store.folder import DEFAULT
from rorqual.views.pages.page import Page

if TYPE_CHECKING:
    from rorqual.model.summary import Summary

_TYPES = {"html": "text/html", "text": "text/plain", "pdf": "application/pdf", "postscript": "application/postscript"}
_BATCH = 1000
_WORD = re.compile(r"[^\t\n\f\r ]+")  # A no-break or an ideographic space is part of a title.


def soif_of(pages: Iterable[Page]) -> Iterator[bytes]:
    """An object for each page that has status 200, is whole and may be indexed."""
    from rorqual.views.reports.feed import summary_of

    kinds = {media_type: kind for kind, media_type in _TYPES.items()}
    for page in pages:
        summary = summary_of(page) if page.status == 200 and not (page.noindex or page.is_partial) else None
        if summary:
            attributes = {
                "Update-Time": int(summary.time.timestamp()),
                "Gatherer-Name": summary.gatherer,
                "Type": kinds.get(summary.content_type or "", "").upper() or summary.content_type,
                "Content-Type": summary.content_type,
                "File-Size": summary.size,
                "Digest": summary.digest,
                "Title": summary.title,
                "Description": summary.description,
                "Keywords": summary.keywords,
                "Language": summary.language,
                "Headings": "\n".join(summary.headings),
                "URL-References": "\n".join(dict.fromkeys(each[0] for each in summary.links if each[1] == "link")),
                "Full-Text": summary.text,
            }
            yield soif_object(summary.url, attributes.items())


def holds_soif(path: Pathlike) -> bool:
    if Path(path).is_file():  # A pipe can be read only once.
        with contextlib.suppress(OSError, EOFError, zlib.error), _opened(Path(path)) as file:
            return is_soif(file.read(4096))
    return False


def import_soif(
    path: Pathlike, directory: Pathlike = DEFAULT, *, catalog: str | None = None, archive: Pathlike | None = None
) -> Pulled:
    """Add a SOIF file, plain or gzipped, to a collection, which is made if there is none."""
    from rorqual.jobs.federation.merge import Merge

    path = Path(path)
    started = time.monotonic()
    if not holds_soif(path):
        raise UsageError(f"{path} is not a SOIF file, which starts like `@FILE {{ URL`.")
    with _mapped(path) as data:
        try:
            for _ in objects_in(data):  # A broken file changes nothing.
                pass
        except SoifError as error:
            raise UsageError(f"{path} is not valid SOIF: {error}.") from None
        with Destination(directory, catalog, archive).writing() as (storage, _):
            name = SOIF + path.name
            merge = Merge(storage)
            saved = path.stat().st_mtime
            feeder = storage.catalog.sources.get(name) or Feeder(name)
            feeder.pulled = storage.catalog.database.now()
            summaries = (_summary(each, name, saved) for each in objects_in(data) if each.group != "REFRESH")
            while some := list(itertools.islice(summaries, _BATCH)):
                merge.take(feeder, some)
            merge.finish()
    return Pulled(name, bytes=path.stat().st_size).count(merge.counts, started)


def _summary(found: SoifObject, source: str, saved: float) -> "Summary":
    from rorqual.model.summary import Summary, moment_of

    def first(*names: str) -> str | None:
        values = (" ".join(_WORD.findall(found.attributes.get(name, ""))) for name in names)
        return next(filter(None, values), None)

    def lines(name: str) -> list[str]:
        stripped = (line.strip(" \t") for line in re.split("[\r\n]", found.attributes.get(name, "")))
        return list(filter(None, stripped))

    stated = first("update-time", "last-modification-time") or ""
    seconds = int(stated) if re.fullmatch(r"[0-9]{1,11}", stated) else parse_stated_date(stated[:100])
    when = moment_of(seconds or saved)
    base = resolve(found.url)
    if found.group == "DELETE":
        return Summary(url=found.url, time=when, path=[source], deleted=True)
    kind = (first("content-type", "type") or "").lower()
    size = first("file-size") or ""
    digest = first("digest") or ""
    whole = next(filter(None, map(found.attributes.get, ("full-text", "body", "partial-text"))), "")
    if not re.fullmatch(r"sha256:[0-9a-f]{64}", digest):
        digest = "sha256:" + hashlib.sha256(f"{first('title')}\n{whole or found.url}".encode()).hexdigest()
    return Summary(
        url=found.url,
        time=when,
        path=[source],
        gatherer=first("gatherer-name"),
        status=200,
        content_type=kind.partition(";")[0] if "/" in kind else _TYPES.get(kind),
        size=int(size) if re.fullmatch(r"[0-9]{1,18}", size) else None,
        digest=digest,
        title=first("title"),
        description=first("description", "abstract"),
        keywords=first("keywords"),
        language=first("language"),
        text="\n".join(filter(None, [whole, first("author")])),
        headings=lines("headings"),
        links=[(url, "link", "") for line in lines("url-references") if (url := resolve(line, base))],
    )


def _opened(path: Path) -> gzip.GzipFile | BufferedReader:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if is_packed else path.open("rb")


@contextlib.contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with _opened(path) as file, tempfile.TemporaryFile() as plain:
        if isinstance(file, gzip.GzipFile):
            try:
                shutil.copyfileobj(file, plain)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise UsageError(f"{path} is a damaged gzip file: {error}.") from None
            plain.flush()
        with mmap.mmap((plain if plain.tell() else file).fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
