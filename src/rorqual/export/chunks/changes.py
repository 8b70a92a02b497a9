"""A collection's chunks: all of them, or what to add and delete since a cursor.

Nothing is kept between exports. The chunks that a page had at the cursor are made again from the archive.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from functools import partial

from rorqual.export.chunks.pages import Chunk, chunks_of
from rorqual.model.errors import UsageError
from rorqual.model.records import CONTENT_STATUSES, Entry
from rorqual.model.request_key import address_of, is_custom
from rorqual.model.vocabulary import Role
from rorqual.policy.history import is_same
from rorqual.policy.urls import host_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.history import History, history_of, up_to
from rorqual.views.pages.in_bulk import read_all
from rorqual.views.pages.losses import Losses, Rows
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.repeats import Lines, Repeats
from rorqual.views.pages.selection import Selection, select_pages
from rorqual.views.pages.text import check_selector


def chunk_rows(source: Source, selection: Selection, max_chars: int, select: str | None) -> Rows[Chunk]:
    if not isinstance(max_chars, int) or max_chars < 1:
        raise UsageError(f"--max-chars is a whole number from 1 up, such as 2000, not {max_chars!r}.")
    check_selector(select)
    export = _Chunker(source, selection.for_text(), max_chars, select)
    return Rows(export.everything() if selection.since is None else export.since(selection.since), export.losses)


class _Chunker:
    """Every row's cursor is the log's end at the start. What a running crawl adds is left for the next export."""

    def __init__(self, source: Source, selection: Selection, max_chars: int, select: str | None) -> None:
        self._source = source
        self._selection = dataclasses.replace(selection, since=None)
        self._max_chars = max_chars
        self._select = select
        self._end = source.catalog.captures.last_id()
        self._now = source.repeats(self._end)
        self._then = source.repeats(selection.since or 0)
        self.losses = Losses()
        if (selection.since or 0) > self._end:
            raise UsageError(f"This collection has no cursor {selection.since}; start again with --since 0.")

    def everything(self) -> Iterator[Chunk]:
        pages = (page for page in select_pages(self._source, self._selection) if not (page.view_of or page.is_custom))
        read = partial(_chunks_at, max_chars=self._max_chars, select=self._select, end=self._end)
        for page, found in read_all(pages, read):
            if (page.cursor or 0) > self._end:
                with self.losses.noting(page.url):
                    yield from self._changes(page.url, 0, False)
            elif found:
                yield from found.value
            else:
                self.losses.add(page.url)

    def since(self, cursor: int) -> Iterator[Chunk]:
        was_removed: dict[str, bool] = {}
        for logged in self._source.catalog.captures.after(cursor, until=self._end):
            capture = logged.capture
            if not is_custom(capture.url):
                is_tombstone = cursor > 0 and capture.outcome == "forgotten" and capture.warc is None
                was_removed[capture.url] = is_tombstone or was_removed.get(capture.url, False)
        if cursor and not self._select:
            was_removed |= self._beside(was_removed)
        for key, is_reset in was_removed.items():
            with self.losses.noting(address_of(key)):
                yield from self._changes(key, cursor, is_reset)

    def _beside(self, was_removed: dict[str, bool]) -> dict[str, bool]:
        """Pages whose text may have changed because their site now repeats other lines, with whether to reset them.

        A forgotten page may have been a sample. Where that could matter, what was repeated can no longer be known.
        """
        found = {}
        lost = Counter(host_of(key) for key, is_removed in was_removed.items() if is_removed)
        for host in dict.fromkeys(map(host_of, was_removed)):
            for entry in self._source.catalog.urls.tried_on(host):
                if entry.role != Role.PAGE or is_custom(entry.url):
                    continue
                if entry.status in CONTENT_STATUSES and not self._then.is_firm(entry.url, lost[host]):
                    found[entry.url] = True
                elif self._now.around(entry.url) != self._then.around(entry.url):
                    found[entry.url] = was_removed.get(entry.url, False)
        return found

    def _changes(self, key: str, cursor: int, is_reset: bool) -> Iterator[Chunk]:
        catalog = self._source.catalog
        entry = catalog.urls.get(key)
        is_enough = self._selection.viewpoint.is_enough
        history = history_of(catalog, entry, lambda so_far: is_enough(up_to(cursor, so_far)))
        now = self._page(entry, up_to(self._end, history))
        then = self._page(entry, up_to(cursor, history))
        if now and now.view_of:
            now = None
        if now and then and not is_reset and _is_unchanged(now, then) and self._has_same_repeats(now):
            return
        new = self._chunks(now, self._now) if now else []
        old = None if is_reset else self._earlier_chunks(then)
        if old is None:
            yield self._deletion(None, address_of(key), address_of(key))
        kept = {chunk.id for chunk in new}
        yield from (self._deletion(each.id, each.url, each.page) for each in old or () if each.id not in kept)
        known = set(old or ())
        yield from (chunk for chunk in new if chunk not in known)

    def _page(self, entry: Entry | None, history: History) -> Page | None:
        version = self._selection.viewpoint.version(history)
        page = self._source.page(entry, *version) if version else None
        return (
            page if page and self._selection.outcome in (None, page.outcome) and self._selection.takes(page) else None
        )

    def _earlier_chunks(self, page: Page | None) -> list[Chunk] | None:
        """None if its text can no longer be had. Of a pulled page, only the newest is kept."""
        if page is None:
            return []
        try:
            return None if page.source else self._chunks(page, self._then)
        except DamagedRecord:
            return None

    def _chunks(self, page: Page, repeats: Repeats) -> list[Chunk]:
        return chunks_of(page, self._max_chars, self._select, self._repeats(page, repeats), self._end)

    def _has_same_repeats(self, page: Page) -> bool:
        return self._repeats(page, self._now) == self._repeats(page, self._then)

    def _repeats(self, page: Page, repeats: Repeats) -> Lines:
        return Lines() if self._select else repeats.around(page.url)

    def _deletion(self, name: str | None, url: str, page: str) -> Chunk:
        return Chunk(name, url, None, (), None, page, "delete", self._end)


def _chunks_at(page: Page, max_chars: int, select: str | None, end: int) -> list[Chunk]:
    return chunks_of(page, max_chars, select, Lines() if select else page.repeats_at(end), end)


def _is_unchanged(now: Page, then: Page) -> bool:
    """The same response may be drawn differently by its scripts."""
    assert now.capture
    assert then.capture
    is_alike = is_same(now.capture, then.capture) and (now.content_type, now.encoding) == (
        then.content_type,
        then.encoding,
    )
    return now.cursor == then.cursor or (is_alike and not (now.rendered or then.rendered))
