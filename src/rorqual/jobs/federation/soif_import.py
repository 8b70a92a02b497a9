"""Importing a SOIF file, which becomes a source like any that is pulled."""

import hashlib
import itertools
import re
import time
from pathlib import Path

from rorqual.export.soif import MEDIA_TYPES
from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.federation.merge import Merge
from rorqual.jobs.federation.pulled import SOIF, Pulled
from rorqual.jobs.federation.soif_files import holds_soif, mapped
from rorqual.model.errors import UsageError
from rorqual.model.summary import Summary, moment_of
from rorqual.model.units import parse_stated_date
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.urls import resolve
from rorqual.read.soif import SoifError, SoifObject, objects_in
from rorqual.store.catalog.sources import Upstream

_BATCH = 1000
_WORD = re.compile(r"[^\t\n\f\r ]+")  # A no-break or an ideographic space is part of a title.


def merge_file(path: Path, directory: Pathlike, catalog: str | None, archive: Pathlike | None) -> Pulled:
    started = time.monotonic()
    if not holds_soif(path):
        raise UsageError(f"{path} is not a SOIF file, which starts like `@FILE {{ URL`.")
    with mapped(path) as data:
        try:
            for _ in objects_in(data):  # Parsed once before the merge, so that a broken file changes nothing.
                pass
        except SoifError as error:
            raise UsageError(f"{path} is not valid SOIF: {error}.") from None
        with Destination(directory, catalog, archive).writing() as (storage, _):
            name = SOIF + path.name
            merge = Merge(storage)
            saved = path.stat().st_mtime
            upstream = storage.catalog.sources.get(name) or Upstream(name)
            upstream.pulled = storage.catalog.database.now()
            summaries = (_summary(each, name, saved) for each in objects_in(data) if each.group != "REFRESH")
            while some := list(itertools.islice(summaries, _BATCH)):
                merge.take(upstream, some)
            merge.finish()
    return Pulled(name, bytes=path.stat().st_size).count(merge.counts, started)


def _summary(found: SoifObject, source: str, saved: float) -> Summary:
    """`saved` is the file's time, for an object that states none."""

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
        content_type=kind.partition(";")[0] if "/" in kind else MEDIA_TYPES.get(kind),
        size=int(size) if re.fullmatch(r"[0-9]{1,18}", size) else None,
        digest=digest,
        title=first("title"),
        description=first("description", "abstract"),
        keywords=first("keywords"),
        language=first("language"),
        text="\n".join(filter(None, [whole, first("author")])),
        headings=lines("headings"),
        links=[(url, LinkKind.LINK.value, "") for line in lines("url-references") if (url := resolve(line, base))],
    )
