"""Soft 404s: pages with the title, text and pictures of what their host says about a URL that cannot exist."""

import re
from functools import lru_cache
from urllib.parse import unquote

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import CONTENT_STATUSES, Content
from rorqual.model.regex import lazy_regex
from rorqual.model.request_key import is_route, url_of
from rorqual.model.vocabulary import Role
from rorqual.policy.following import probe_offer
from rorqual.policy.routes import as_path, root_of
from rorqual.policy.urls import folder_of, host_of, target_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.queries.reports import soft_404_probe
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.noise.times import DATE, TIME
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import page_at
from rorqual.views.pages.words import words_of

_MOMENT = lazy_regex(rf"\b{DATE}|{TIME}", re.IGNORECASE)
_MOST_SUGGESTED = 0.1  # As a share of the words of the probe's answer.
_MOST_IDS = 5  # A UUID has so many parts.
_REMEMBERED_HOSTS = 10_000
_REMEMBERED_PROBES = 100


class Soft404s:
    def __init__(self, source: Source, losses: Losses | None = None) -> None:
        self._source = source
        self._losses = losses or Losses()
        self._probe_on = lru_cache(_REMEMBERED_HOSTS)(lambda host: soft_404_probe(source.catalog, host))
        self._probe_under = lru_cache(_REMEMBERED_HOSTS)(self._find_probe_under)
        self._shows_front_page = lru_cache(_REMEMBERED_PROBES)(self._is_like_front_page)
        self._probe = lru_cache(_REMEMBERED_PROBES)(self._read_probe)

    def mark(self, page: Page) -> None:
        if page.role == Role.PAGE and page.status is not None and not (page.source or page.is_custom):
            page.soft_404 = None
            with self._losses.noting(page.url):
                page.soft_404 = self._resembles_probe(page)

    def _read_probe(self, number: int) -> Page:
        return self._source.page(None, self._source.catalog.captures.one(number))

    def _find_probe_under(self, root: str) -> int | None:
        entry = self._source.catalog.urls.get(probe_offer(root, "").url)
        return entry.capture if entry and entry.status in CONTENT_STATUSES else None

    def _is_like_front_page(self, number: int) -> bool:
        probe = self._probe(number)
        front = page_at(self._source, url_of(probe.url) if is_route(probe.url) else folder_of(probe.url))
        return bool(front and front.rendered and self._resembles(front, probe))

    def _resembles_probe(self, page: Page) -> bool | None:
        # Some sites answer every unknown URL with their home page, which itself is real.
        if not page.depth or target_of(page.url) == "/":
            return False
        number = self._probe_under(root_of(page.url)) if is_route(page.url) else self._probe_on(host_of(page.url))
        if not number:
            return False
        probe = self._probe(number)
        # A router may answer what it lacks with a real page: the one that it moves to, or its front page.
        if probe.rendered and (page.url == probe.canonical or self._shows_front_page(number)):
            return False
        return self._resembles(page, probe)

    def _resembles(self, page: Page, probe: Page) -> bool | None:
        if page.status != probe.status:
            return False
        if probe.location:
            return page.location == probe.location
        if page.content_type not in HTML_TYPES:
            return False
        echo = _echo_of(page, probe)
        if _words(page.title, echo) != _words(probe.title, echo):
            return False
        try:
            expected = probe.own_content
        except DamagedRecord:
            self._losses.add(probe.url)
            return None
        actual = page.own_content
        if not (actual and expected):
            return False
        return _has_same_pictures(page, probe) and _has_same_text(actual, expected, echo)


def _has_same_pictures(page: Page, probe: Page) -> bool:
    """No echo is allowed for here: `/photos/7.jpg` on `/photo/7` is what the page is for."""
    ours = [picture.removeprefix(folder_of(page.url)) for picture in page.pictures]
    theirs = [picture.removeprefix(folder_of(probe.url)) for picture in probe.pictures]
    return page.pictures == probe.pictures or ours == theirs  # A relative one leads elsewhere in each folder.


def _has_same_text(actual: Content, expected: Content, echo: re.Pattern[str]) -> bool:
    """But for the time, an id for the request, and a few links that are suggested instead."""
    ours = set(_words(actual.text, echo))
    theirs = set(_words(expected.text, echo))
    linked = {word for _, text in (*actual.anchors, *expected.anchors) for word in words_of(text)}
    figures = {word for word in ours ^ theirs if any(map(str.isdigit, word))}
    words = (ours ^ theirs) - figures
    has_own_figures = len(figures & ours) > (_MOST_IDS if figures & theirs else 0)
    return not has_own_figures and words <= linked and len(words) <= _MOST_SUGGESTED * len(theirs)


def _echo_of(*pages: Page) -> re.Pattern[str]:
    """Matches their addresses, which error pages like to repeat."""
    echoes = set[str]()
    for page in pages:
        target = target_of(as_path(page.url) if is_route(page.url) else page.url)
        path = target.partition("?")[0]
        name = path.strip("/").rpartition("/")[2]
        parts = (page.url, target, path, name, re.sub("[-_+]", " ", name))
        echoes.update(spell(part) for part in parts for spell in (str, unquote) if part)
    longest_first = sorted(echoes, key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)


def _words(text: str | None, echo: re.Pattern[str]) -> list[str]:
    return words_of(_MOMENT.sub(" ", echo.sub(" ", text or "")))
