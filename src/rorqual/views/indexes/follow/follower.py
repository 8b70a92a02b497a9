"""The one follower of the log. Any number of threads and processes may use it at once."""

import fcntl
import hashlib
import shutil
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TypeVar

from isal import isal_zlib

from rorqual.model.errors import RorqualError, StorageError
from rorqual.store.catalog.log import Position
from rorqual.store.folder import storage_error
from rorqual.store.index_folder import locked, remove
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow import second_look
from rorqual.views.indexes.follow.build import FILE_NAME, Build, DamagedIndex, is_corruption
from rorqual.views.indexes.follow.catch_up import CatchUp, is_current
from rorqual.views.indexes.follow.index import Index, IndexProgress, OnProgress

_ATTEMPTS = 30
_REBUILDS = 2  # An error that comes back in new builds has another cause than damage.
_NO_DAMAGE = ("no space", "is full", "quota", "too large", "too many open", "allocate memory", "is locked")

T = TypeVar("T")


class _CallersError(Exception):
    """Carries what a callback raised, which says nothing about the index."""


class Follower:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._folder = storage.index_folder
        self._log = storage.catalog.log

    def open(self, *indexes: Index, on_progress: OnProgress | None = None, catches_up: bool = True) -> list[Build]:
        """A build of each, which the caller closes. Those that are behind read each page once, together.

        They reach the end that the log had at the call, so that it returns even if a crawl is quicker.
        """

        def report(progress: IndexProgress) -> None:
            try:
                if on_progress:
                    on_progress(progress)
            except Exception as error:
                raise _CallersError(error) from None

        def attempt(builds: list[Build]) -> list[Build]:
            end = self._log.end()
            builds.extend(self._build_of(index, end) for index in indexes)
            if catches_up:
                self._catch_up(list(zip(indexes, builds, strict=True)), end, report)
            return builds

        try:
            return self._retrying(attempt, may_be_damage)
        except _CallersError as wrapper:
            raise wrapper.args[0] from None

    def advance(self, indexes: Sequence[Index], most: int) -> bool:
        """For idle time: read up to `most` entries, and wait for no lock. Returns whether entries are left."""

        def attempt(builds: list[Build]) -> bool:
            end = self._log.end()
            builds.extend(self._build_of(index, end) for index in indexes)
            reached = self._catch_up(list(zip(indexes, builds, strict=True)), end, lambda _: None, most)
            for build in builds:
                build.close()
            return reached < end.entry

        return self._retrying(attempt, may_be_damage)

    def ask(self, index: Index, job: Callable[[Build], T], *, catches_up: bool = True) -> T:
        """Run a query. If its build turns out damaged, or is dropped meanwhile, it is run again on a new one."""
        with closing(OpenIndex(self, index, catches_up=catches_up)) as opened:
            return opened.ask(job)

    def with_retries(self, attempt: Callable[[list[Build]], T]) -> T:
        """For queries. `attempt` adds the builds that it uses to the list, and they are closed if it fails."""
        return self._retrying(attempt, is_corruption)

    def _retrying(self, attempt: Callable[[list[Build]], T], is_damage: Callable[[BaseException], bool]) -> T:
        rebuilds = 0
        for _ in range(_ATTEMPTS):
            builds: list[Build] = []
            try:
                return attempt(builds)
            except BaseException as error:
                for build in builds:
                    build.close()
                if not may_be_damage(error):
                    raise
                reason = str(error)
                if (isinstance(error, FileNotFoundError) and not builds) or any(map(Build.is_dropped, builds)):
                    continue
                if any(words in reason.lower() for words in _NO_DAMAGE):
                    raise storage_error(self.storage.folder.name, reason) from error
                if not is_damage(error):
                    if isinstance(error, sqlite3.Error):
                        raise storage_error(str(self._folder.path), reason) from error
                    raise
            for build in builds:
                with suppress(OSError):
                    remove(build.folder)
            rebuilds += 1
            if rebuilds > _REBUILDS:
                break
        raise StorageError(f"Cannot build an index in {self._folder.path}: {reason}.")

    def _catch_up(
        self, pairs: Sequence[tuple[Index, Build]], end: Position, report: OnProgress, most: int | None = None
    ) -> int:
        """Returns the entry that it has reached. With `most`, it leaves out the builds that others are using."""
        behind = [(index, build) for index, build in pairs if not is_current(self.storage, index, build, end)]
        held = []
        with ExitStack() as stack:
            for index, build in sorted(behind, key=lambda pair: pair[0].name):  # One order, so that none deadlock.
                try:
                    stack.enter_context(locked(build.folder, fcntl.LOCK_EX | (fcntl.LOCK_NB if most else 0)))
                except BlockingIOError:
                    continue
                stack.callback(self._folder.restrict, build.folder)
                stack.callback(index.release)
                if build.is_dropped():
                    raise DamagedIndex("it was dropped")
                held.append((index, build))
            if not held:
                return end.entry
            self._folder.sweep(held[0][1].folder.parent)
            last = min(end.entry, *(build.position().entry + most for _, build in held)) if most else end.entry
            CatchUp(self.storage, held, last, report).run()
            return last

    def _build_of(self, index: Index, end: Position) -> Build:
        """One that has followed this log so far, or else an empty one."""
        home = self._folder.home_for(index.name)
        inputs = hashlib.sha256(ascii((index.schema, index.inputs())).encode()).hexdigest()
        if build := self._find(home, index, inputs, end):
            return build
        with locked(home):
            end = self._log.end()  # Whoever had the lock may have seen a newer log.
            if build := self._find(home, index, inputs, end):
                return build
            self._folder.sweep(home)
            if home != self._folder.path:
                self._copy_original(home, index, end)
            return self._find(home, index, inputs, end) or self._create(home, index, inputs, end)

    def _find(self, home: Path, index: Index, inputs: str, end: Position) -> Build | None:
        for folder in self._folder.builds(home, index.name, end.log):
            with suppress(sqlite3.Error), ExitStack() as stack:
                build = stack.enter_context(closing(Build(folder, index.cache_mb)))
                if build.is_made_from(inputs) and self._is_on_log(build.position(), end):
                    stack.pop_all()
                    return build
        return None

    def _is_on_log(self, position: Position, end: Position) -> bool:
        return position == end or self._log.holds(position)

    def _create(self, home: Path, index: Index, inputs: str, end: Position) -> Build:
        folder = self._folder.new_build(home, index.name, end.log)
        try:
            with ExitStack() as stack:
                Build.create_file(folder, index.schema + (second_look.TABLES if index.looks_twice else ""))
                build = stack.enter_context(closing(Build(folder, index.cache_mb)))
                index.reset(build)
                build.begin(self._log.position(end.log, 0), inputs)
                self._folder.restrict(folder)
                stack.pop_all()
                return build
        except Exception:
            if folder.exists():
                raise
            raise FileNotFoundError("its folder was dropped") from None

    def _copy_original(self, home: Path, index: Index, end: Position) -> None:
        """A collection that cannot be written to may have a build, which saves reading the log."""
        for original in self._folder.builds(self._folder.path, index.name, end.log):
            copy = self._folder.new_build(home, index.name, end.log)
            try:
                with locked(original, fcntl.LOCK_SH):
                    _copy_files(original, copy)
            except OSError:
                remove(copy)


class OpenIndex:
    """For many queries on one build, which is opened at the first."""

    def __init__(
        self, follower: Follower, index: Index, build: Build | None = None, *, catches_up: bool = True
    ) -> None:
        self._follower = follower
        self._index = index
        self._build = build
        self._catches_up = catches_up

    def ask(self, job: Callable[[Build], T]) -> T:
        def attempt(builds: list[Build]) -> T:
            build = self._build or self._follower.open(self._index, catches_up=self._catches_up)[0]
            builds.append(build)
            self._build = None
            answer = job(build)
            self._build = build
            return answer

        return self._follower.with_retries(attempt)

    def close(self) -> None:
        if self._build:
            self._build.close()
            self._build = None


def may_be_damage(error: BaseException) -> bool:
    """tantivy raises ValueError, or panics with a class that cannot be imported. Oxigraph raises RuntimeError."""
    if isinstance(error, RorqualError):
        return False
    is_known = isinstance(error, DamagedIndex | OSError | ValueError | sqlite3.Error | isal_zlib.error)
    return is_known or type(error).__name__ in ("PanicException", "RuntimeError")


def _copy_files(original: Path, copy: Path) -> None:
    """Without their modes. SQLite's file comes after its log, which a reader may be moving into it."""
    for path in sorted(original.iterdir(), key=lambda path: path.name == FILE_NAME):
        if path.is_dir():
            (copy / path.name).mkdir()
            _copy_files(path, copy / path.name)
        elif not path.name.endswith("-shm"):
            shutil.copyfile(path, copy / path.name)
