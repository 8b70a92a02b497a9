"""The search view of one collection: kept open, caught up before each query, and made anew if it is unfit.

Each build has a folder with a name of its own. So a writer whose folder was dropped fails, and cannot spoil the next.
"""

import contextlib
import fcntl
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import tantivy
from isal import isal_zlib

from rorqual.model.errors import RorqualError, StorageError
from rorqual.store.folder import storage_error
from rorqual.store.index_folder import remove_view
from rorqual.store.storage import Storage
from rorqual.views.page import Source
from rorqual.views.search.checksums import is_intact
from rorqual.views.search.finder import Finder, Request
from rorqual.views.search.hits import Hits
from rorqual.views.search.ledger import Ledger
from rorqual.views.search.schema import SCHEMA
from rorqual.views.search.stamp import Position, Stamp
from rorqual.views.search.update import IndexProgress, OnProgress, Update, open_index

NAME = "search-1"  # The number goes up when the same pages would give another index.

_LOCK, _ATTEMPTS = "search.lock", 3
_NO_DAMAGE = ("no space", "is full", "quota", "too large", "too many open", "allocate memory")

T = TypeVar("T")


class _CallersError(Exception):
    """Carries what a callback raised, which says nothing about the view."""


class _Open(NamedTuple):
    folder: Path
    stamp: Stamp
    finder: Finder


class SearchView:
    """Threads may share it."""

    def __init__(self, storage: Storage, source: Source) -> None:
        self._storage, self._source, self._catalog = storage, source, storage.catalog
        self._turn = threading.RLock()
        self._open: _Open | None = None
        self._folder: Path | None = None  # The one last used.
        self._private: tempfile.TemporaryDirectory[str] | None = None

    def search(self, request: Request) -> Hits:
        def find(view: _Open) -> Hits:
            try:
                return view.finder.find(request)
            except BaseException as error:
                if _may_be_damage(error) and is_intact(view.folder):  # No query may cost a sound index.
                    raise RorqualError(f"The query cannot be answered ({error}); try a simpler one.") from error
                raise

        return self._using(find, None, rereads=False)

    def catch_up(self, on_progress: OnProgress | None = None) -> int:
        def report(progress: IndexProgress) -> None:
            try:
                if on_progress:
                    on_progress(progress)
            except Exception as error:
                raise _CallersError(error) from None

        try:
            return self._using(lambda view: view.finder.documents, report, rereads=True)
        except _CallersError as wrapper:
            raise wrapper.args[0] from None

    def close(self) -> None:
        with self._turn:
            self._open = None
            if self._private:
                self._private.cleanup()
                self._private = None

    def _using(self, job: Callable[[_Open], T], on_progress: OnProgress | None, *, rereads: bool) -> T:
        for _ in range(_ATTEMPTS):
            folder = None
            try:
                with self._turn:
                    try:
                        view = self._current(on_progress, rereads=rereads)
                    finally:
                        folder = self._folder
                return job(view)
            except BaseException as error:
                if not _may_be_damage(error):
                    raise
                if any(words in (reason := str(error)).lower() for words in _NO_DAMAGE):
                    raise storage_error(self._storage.folder.name, reason) from error
                with self._turn, contextlib.suppress(OSError):
                    self._open = None
                    if folder:
                        remove_view(folder)
        raise StorageError(f"Cannot build the search index in {self._storage.folder.indexes}: {reason}.")

    def _current(self, on_progress: OnProgress | None, *, rereads: bool) -> _Open:
        last = self._catalog.captures.last_id()
        if self._open:
            stamp = Stamp.read(self._open.folder)
            if stamp == self._open.stamp and self._suffices(stamp, last, rereads=rereads):
                return self._open
        rereads = rereads or self._open is None
        self._folder, home = None, self._home()
        with _locked(home):
            self._folder = folder = max(home.glob(f"{NAME}-*"), default=None) or self._create(home)
            stamp = Stamp.read(folder)
            if stamp is None or not self._suffices(stamp, last, rereads=rereads):
                folder, stamp = self._update(folder, on_progress)
            self._open = _Open(folder, stamp, Finder(open_index(folder).searcher()))
        return self._open

    def _suffices(self, stamp: Stamp, last: int, *, rereads: bool) -> bool:
        position = stamp.position
        return position.cursor >= last and not (rereads and stamp.has_unread) and position.holds_in(self._catalog)

    def _update(self, folder: Path, on_progress: OnProgress | None) -> tuple[Path, Stamp]:
        with contextlib.closing(Ledger(folder)) as ledger:
            position = ledger.note("position")
        if not (position and Position(*position).holds_in(self._catalog)):
            self._folder = folder = self._create(folder.parent)
        with contextlib.closing(Ledger(folder)) as ledger:
            Update(self._storage, self._source, ledger, on_progress).run(folder, self._catalog.captures.last_id())
            position = Position(*ledger.note("position"))
            return folder, Stamp.write(folder, position, has_unread=ledger.count("unread") > 0)

    def _create(self, home: Path) -> Path:
        for old in [*home.glob("dropped-*"), *home.glob("search-[0-9]*")]:
            remove_view(old)
        (folder := home / f"{NAME}-{os.urandom(6).hex()}").mkdir()
        tantivy.Index(SCHEMA, str(folder))
        with contextlib.closing(Ledger(folder, create=True)) as ledger:
            ledger.set_note("position", Position.start(self._catalog))
        return folder

    def _home(self) -> Path:
        """A collection that cannot be written to gets a temporary view, which starts as a copy of its own."""
        if self._private:
            return Path(self._private.name)
        home = self._storage.indexes()
        with contextlib.suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            if all(os.access(each, os.W_OK) or not each.exists() for each in (home, *home.glob("search*"))):
                return home
        self._private = tempfile.TemporaryDirectory(prefix="rorqual-search-", ignore_cleanup_errors=True)
        with contextlib.suppress(OSError), (home / _LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            for file in home.glob(f"{NAME}-*/*"):
                (copy := Path(self._private.name, file.relative_to(home))).parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)
        return Path(self._private.name)


@contextlib.contextmanager
def _locked(home: Path) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    with (home / _LOCK).open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _may_be_damage(error: BaseException) -> bool:
    """tantivy raises ValueError, or panics with an exception whose class cannot be imported."""
    is_ours = isinstance(error, OSError | ValueError | sqlite3.Error | isal_zlib.error)
    return (is_ours and not isinstance(error, RorqualError)) or type(error).__name__ == "PanicException"
