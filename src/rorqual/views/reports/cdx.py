"""The index of captures that web archives share: a line for each, in the order of SURT keys."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import NamedTuple

from rorqual.model.errors import UsageError
from rorqual.model.records import Capture, Place
from rorqual.model.request_key import url_of, variant_keys
from rorqual.policy.surt import WWW, surt
from rorqual.policy.urls import host_of, name_of, target_of, typed_url
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import hosts_containing
from rorqual.views.pages.history import is_tried
from rorqual.views.pages.mementos import timestamp_of
from rorqual.views.pages.page import Source

MATCHES = ("exact", "prefix", "host", "domain")

_KEYS_AT_ONCE = 200


class CdxRow(NamedTuple):
    urlkey: str
    timestamp: str
    url: str
    mime: str
    status: str
    digest: str
    length: str
    offset: str
    filename: str


def cdx_rows(source: Source, pattern: str, match: str | None, *, reverse: bool) -> Iterator[CdxRow]:
    """`*.example.org` and `example.org/docs/*` say by themselves how they match."""
    if pattern.startswith("*."):
        pattern = pattern[2:].removesuffix("*")
        match = "domain"
    elif pattern.endswith("*") and match != "exact":
        pattern = pattern[:-1]
        match = match or "prefix"
    if match not in (None, *MATCHES):
        raise UsageError(f"{str(match)[:40]!r} is no way to match; these are: {', '.join(MATCHES)}.")
    url = typed_url(pattern)[0]
    catalog = source.catalog
    heads = _exact(catalog, url) if match in (None, "exact") else _under(catalog, url, match)
    return _rows(source, sorted(heads, reverse=reverse), reverse)


def _exact(catalog: Catalog, url: str) -> set[tuple[str, int]]:
    """The spellings that have rows of their own but the same key, as far as they can be guessed."""
    host = WWW.sub("", host_of(url))
    path, mark, query = target_of(url).partition("?")
    spellings = {url} | {
        f"{scheme}://{www}{host}{each or '/'}{mark}{query}"
        for scheme in ("http", "https")
        for www in ("", "www.")
        for each in (path.rstrip("/"), path.rstrip("/") + "/")
    }
    heads = set()
    for spelling in spellings:
        entries = map(catalog.urls.get, (spelling, *variant_keys(spelling)))
        found = [entry.capture for entry in entries if entry and is_tried(entry)]
        heads |= {(surt(spelling), head) for head in found or [catalog.robots.capture_of(spelling)] if head}
    return heads


def _under(catalog: Catalog, url: str, match: str | None) -> Iterator[tuple[str, int]]:
    site, _, path = surt(url).partition(")")
    name = WWW.sub("", name_of(host_of(url)))
    folder = f"{site}){path.rstrip('/')}/" if url.endswith("/") and "?" not in url else None
    for host in hosts_containing(catalog, name):
        other = surt(f"http://{host}/").partition(")")[0]
        if other != site and not (match == "domain" and other.startswith((f"{site},", f"{site}:"))):
            continue
        for entry in catalog.urls.tried_on(host):
            key = surt(url_of(entry.url))
            is_under = f"{key.partition('?')[0]}/".startswith(folder) if folder else key.startswith(f"{site}){path}")
            if entry.capture and is_tried(entry) and (is_under or match != "prefix"):
                yield key, entry.capture


def _rows(source: Source, heads: list[tuple[str, int]], reverse: bool) -> Iterator[CdxRow]:
    groups = ((key, [head for _, head in group]) for key, group in groupby(heads, lambda pair: pair[0]))
    while batch := list(islice(groups, _KEYS_AT_ONCE)):
        histories = source.catalog.captures.histories([head for _, group in batch for head in group])
        for key, group in batch:
            captures = (logged.capture for head in group for logged in histories.get(head, ()))
            for capture in sorted(captures, key=lambda capture: capture.time, reverse=reverse):
                if capture.warc and capture.status:
                    yield _row(key, capture, _digest_of(source, capture))


def _digest_of(source: Source, capture: Capture) -> str:
    """Of the body that it stands for. The catalog has none for a body that is never shared, such as a redirect's."""
    whole = source.catalog.captures.response_of(capture)
    if whole.payload_digest:
        return base64.b32encode(whole.payload_digest).decode()
    with suppress(DamagedRecord), source.archive.record_at(Place(whole.warc or "", whole.start or 0)) as record:
        return record.fields.get("WARC-Payload-Digest", "-").removeprefix("sha1:")
    return "-"


def _row(key: str, capture: Capture, digest: str) -> CdxRow:
    facts = capture.content_type or "unk", capture.status, digest, capture.length, capture.start, capture.warc
    return CdxRow(key, timestamp_of(capture.time), url_of(capture.url), *map(str, facts))
