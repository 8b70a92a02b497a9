"""Soft 404s: pages that look like what their host says about a URL that cannot exist."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from rorqual.model.http import HTML_TYPES
from rorqual.model.vocabulary import Role
from rorqual.policy.urls import host_of, target_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.queries.reports import soft_404_probe
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.words import words_of

# A template is most of any page, so the words of the probe's answer must nearly all be there.
_MAX_MISSING = 0.02
_MAX_EXTRA = 0.1
_REMEMBERED_HOSTS = 10_000
_REMEMBERED_PROBES = 500


class _Looks(NamedTuple):
    headings: list[list[str]]
    words: set[str]


class Soft404s:
    def __init__(self, source: Source, losses: Losses | None = None) -> None:
        self._source = source
        self._losses = losses or Losses()
        self._probe_on = lru_cache(_REMEMBERED_HOSTS)(lambda host: soft_404_probe(source.catalog, host))
        self._probe = lru_cache(_REMEMBERED_PROBES)(self._read_probe)
        self._looks_of = lru_cache(_REMEMBERED_PROBES)(lambda number: _looks(self._read_probe(number)))

    def mark(self, page: Page) -> None:
        if page.role == Role.PAGE and page.status is not None and not page.source:
            page.soft_404 = None
            with self._losses.noting(page.url):
                page.soft_404 = self._resembles_probe(page)

    def _read_probe(self, number: int) -> Page:
        return self._source.page(None, self._source.catalog.captures.one(number))

    def _resembles_probe(self, page: Page) -> bool | None:
        # Some sites answer every unknown URL with their home page, which itself is real.
        if not page.depth or target_of(page.url) == "/" or not (number := self._probe_on(host_of(page.url))):
            return False
        probe = self._probe(number)
        if page.status != probe.status:
            return False
        if probe.location:
            return page.location == probe.location
        if page.content_type not in HTML_TYPES or _words(page.title, page) != _words(probe.title, probe):
            return False
        try:
            expected = self._looks_of(number)
        except DamagedRecord:
            self._losses.add(probe.url)
            return None
        actual = _looks(page)
        missing = expected.words - actual.words
        extra = actual.words - expected.words
        size = len(expected.words)
        return (
            expected.headings == actual.headings
            and len(missing) <= _MAX_MISSING * size
            and len(extra) <= _MAX_EXTRA * size
        )


def _looks(page: Page) -> _Looks:
    from rorqual.read.html.tree import Tree  # noqa: PLC0415

    tree = Tree(page.document)
    headings = [_words(heading.text(), page) for heading in tree.root.css("h1")]
    return _Looks(headings, set(_words(tree.own_text(), page)))


def _words(text: str | None, page: Page) -> list[str]:
    """The words, without the page's own address, which error pages like to repeat, and without numbers."""
    target = target_of(page.url)
    path = target.partition("?")[0]
    echoes = {
        spell(part) for part in (page.url, target, path, path.strip("/").rpartition("/")[2]) for spell in (str, unquote)
    }
    cleaned = text or ""
    if found := sorted((echo for echo in echoes if echo and echo in cleaned), key=len, reverse=True):
        cleaned = re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, found))})(?!\w)", " ", cleaned)
    return [word for word in words_of(cleaned) if not any(map(str.isdigit, word))]
