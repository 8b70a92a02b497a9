"""The search view of one collection: kept open, and caught up before each query."""

import fcntl
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, TypeVar

from tantivy import Searcher

from rorqual.model.errors import RorqualError
from rorqual.model.text import plural
from rorqual.store.catalog.log import Position
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build, DamagedIndex
from rorqual.views.indexes.follow.follower import Follower, may_be_damage
from rorqual.views.indexes.follow.index import OnProgress
from rorqual.views.indexes.follow.second_look import CrawlStage, stage_of
from rorqual.views.indexes.search.checksums import is_intact
from rorqual.views.indexes.search.finder import Finder, SearchRequest
from rorqual.views.indexes.search.hits import Hit, Hits
from rorqual.views.indexes.search.update import SearchIndex, open_index

_LEFT_OUT = "Searches leave out %s whose WARC file is missing or damaged; `rorqual verify` names the files."

T = TypeVar("T")


class _Open(NamedTuple):
    build: Build  # Its tables are closed.
    end: tuple[Position, CrawlStage]  # Of the log and the crawl, when it was opened.
    left_out: int
    finder: Finder


class SearchView:
    """Threads may share it."""

    def __init__(self, follower: Follower) -> None:
        self.storage = follower.storage
        self._follower = follower
        self._lock = threading.RLock()
        self._open: _Open | None = None

    def search(self, request: SearchRequest, finder_for: Callable[[Searcher], Finder] | None = None) -> Hits:
        def find(view: _Open) -> Hits:
            try:
                finder = finder_for(view.finder.searcher) if finder_for else view.finder
                return replace(finder.find(request), left_out=view.left_out)
            except BaseException as error:
                if may_be_damage(error) and is_intact(view.build.folder):  # The query is at fault, so keep the index.
                    raise RorqualError(f"The query cannot be answered ({error}); try a simpler one.") from error
                raise

        return self._using(find, None)

    def all_hits(self, request: SearchRequest) -> Iterator[Hit]:
        """From one state of the index, so that a crawl beside it makes none come twice or not at all."""
        return self._using(lambda view: view.finder.all_hits(request), None)

    def complete(self, query: str) -> list[str]:
        return self._using(lambda view: view.finder.speller.completions(query), None)

    def catch_up(self, on_progress: OnProgress | None = None) -> int:
        return self._using(lambda view: view.finder.documents, on_progress)

    def count_left_out(self) -> int:
        return self._using(lambda view: view.left_out, None)

    def close(self) -> None:
        self._open = None

    def _using(self, job: Callable[[_Open], T], on_progress: OnProgress | None) -> T:
        def attempt(builds: list[Build]) -> T:
            try:
                with self._lock:
                    view = self._current(builds, on_progress)
                return job(view)
            except BaseException as error:
                if builds and may_be_damage(error):
                    self._open = None
                    raise DamagedIndex(error) from error
                raise

        return self._follower.with_retries(attempt)

    def _current(self, builds: list[Build], on_progress: OnProgress | None) -> _Open:
        end = self.storage.catalog.log.end(), stage_of(self.storage)
        view = self._open
        if view and view.end == end and not view.left_out and not view.build.is_dropped():
            builds.append(view.build)
            return view
        (build,) = self._follower.open(SearchIndex(), on_progress=on_progress)
        builds.append(build)
        with closing(build), locked(build.folder, fcntl.LOCK_SH):
            self._open = _Open(build, end, build.count_damaged(), Finder(open_index(build.folder).searcher()))
        if self._open.left_out > (view.left_out if view else 0):
            logging.getLogger("rorqual").warning(_LEFT_OUT, plural(self._open.left_out, "page"))
        return self._open
