"""The index of captures that web archives share: a line for each, in the order of SURT keys."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import NamedTuple

from rorqual.model.errors import UsageError
from rorqual.model.records import Capture, Entry, Place
from rorqual.model.request_key import is_custom, is_route, method_of, url_of, variant_keys
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.cdx_query import METHOD_PARAMETER, cdx_key
from rorqual.policy.surt import WWW, surt
from rorqual.policy.urls import host_of, name_of, target_of, typed_url
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord
from rorqual.store.catalog.queries.reports import hosts_containing
from rorqual.views.pages.history import history_of, is_tried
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
    heads = _exact(source, url) if match in (None, "exact") else _under(source, url, match)
    return _rows(source, sorted(heads, reverse=reverse), reverse)


def indexed_request(archive: ArchiveReader, capture: Capture) -> RequestSpec:
    """As much of a capture's request as its key in an index takes."""
    request = RequestSpec(url_of(capture.url), method_of(capture.url))
    if request.method != "GET" and capture.warc:
        with suppress(DamagedRecord):
            return RequestSpec.parse(request.url, archive.request(capture))._replace(method=request.method)
    return request


def _keyed(source: Source, entry: Entry) -> Iterator[tuple[str, int]]:
    """Nothing, if it has no response. Nor for a route, whose response only repeats that of its URL."""
    if not (entry.capture and is_tried(entry)) or is_route(entry.url):
        return
    if not is_custom(entry.url):
        yield surt(url_of(entry.url)), entry.capture
    elif stored := next((each for each in history_of(source.catalog, entry) if each.capture.warc), None):
        yield cdx_key(indexed_request(source.archive, stored.capture)), entry.capture


def _exact(source: Source, wanted: str) -> set[tuple[str, int]]:
    """The spellings that have rows of their own but the same key, as far as they can be guessed."""
    catalog = source.catalog
    url, *of_body = re.split(f"[?&]{METHOD_PARAMETER}=", wanted, maxsplit=1)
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
        custom = catalog.urls.custom_at(spelling) if of_body else catalog.urls.follow_ups_at(spelling)
        entries = chain(filter(None, map(catalog.urls.get, (spelling, *variant_keys(spelling)))), custom)
        found = {each for entry in entries for each in _keyed(source, entry)}
        if not found and (robots := catalog.robots.capture_of(spelling)):
            found = {(surt(spelling), robots)}
        heads |= found
    return {each for each in heads if each[0] == surt(wanted)} if of_body else heads


def _under(source: Source, url: str, match: str | None) -> Iterator[tuple[str, int]]:
    catalog = source.catalog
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
            if is_under or match != "prefix":
                yield from _keyed(source, entry)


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
