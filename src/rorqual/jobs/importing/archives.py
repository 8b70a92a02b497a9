"""`import_archives` and `rebuild_catalog`."""

import os
import shlex
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from rorqual.engine.job import Job
from rorqual.engine.supervisor.recovery import crash
from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.importing.notes import Removals
from rorqual.jobs.importing.passes import take_in
from rorqual.jobs.importing.pool import ImportPool
from rorqual.jobs.importing.sources import SourceFile, find_sources
from rorqual.jobs.maintenance import rebuild
from rorqual.model.errors import UsageError
from rorqual.model.machine import cores
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS, Bounds, Settings
from rorqual.read.archives import holds_records
from rorqual.store import last_commit, settings_file
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.queries.importing import count_captures_after
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import DEFAULT, DamagedCatalog, Folder, storage_errors
from rorqual.store.storage import Location, Storage, files_at
from rorqual.store.unfinished import REBUILD, Unfinished

OnProgress = Callable[[int], object]


@dataclass
class Imported:
    """`unresolved` counts for the whole collection, and the rest for this call."""

    run: int | None
    files: int
    records: int
    captures: int
    duplicates: int
    unresolved: int
    skipped: dict[str, int]
    damaged: int
    problems: list[str]
    elapsed: float
    mended: int = 0


def import_archives(
    paths: Pathlike | Iterable[Pathlike],
    directory: Pathlike = DEFAULT,
    *,
    workers: int | None = None,
    catalog: str | None = None,
    archive: Pathlike | None = None,
    on_progress: OnProgress | None = None,
) -> Imported:
    """Add WARC, ARC and WACZ files, or folders of them, to a collection, which is made if there is none.

    `on_progress` is told the number of captures added so far.
    """
    sources = find_sources([paths] if isinstance(paths, str | os.PathLike) else paths)
    if not any(map(_is_archive, sources)):
        what = f"{sources[0].name} is not" if len(sources) == 1 else "None of the files is"
        raise UsageError(f"{what} a WARC, ARC or WACZ file with records in it; name one that is, plain or gzipped.")
    call = _Call(directory, workers, catalog, archive, on_progress)
    with call.writing() as (storage, lock):
        settings = settings_file.settings(storage.folder.settings)
        runs = storage.catalog.runs
        last = runs.last()
        run = 1 if last is None else last.id + (last.kind != "import" or last.finished is not None)
        result = call.take_in(storage, lock, settings, run, sources, Removals(storage.catalog.tombstones.names()))
        crash.finish_files(storage, seals_all=True)
        if (last := runs.last()) and last.id == run:  # A run begins with its first capture.
            runs.mark(run, "finished", time.time())
            result.run = run
        return result


def rebuild_catalog(
    directory: Pathlike = DEFAULT,
    *,
    workers: int | None = None,
    catalog: str | None = None,
    archive: Pathlike | None = None,
    on_progress: OnProgress | None = None,
) -> Imported:
    """Make a lost or damaged catalog anew from the collection's archive. A damaged one is kept beside it."""
    call = _Call(directory, workers, catalog, archive, on_progress)
    folder = Folder(directory)
    if not call.location.archive and not folder.has_own_warcs():
        raise UsageError(f"There are no files in {folder.archive} to rebuild from; name the collection with -d.")
    unfinished = Unfinished(REBUILD, _rebuild_command(call.location))
    if (earlier := Unfinished.in_folder(folder)) and earlier.job != REBUILD:
        raise earlier.error(folder.name)
    if not call.location.catalog:
        _set_aside_if_damaged(folder)
    with storage_errors(folder):
        if earlier is None:
            _check_needs_rebuild(call.location)
            unfinished.mark_folder(folder)
        with Storage(call.location, create=True, finishes=REBUILD) as storage, storage.writing() as lock:
            unfinished.mark_catalog(storage.catalog)
            sources = rebuild.own_files(storage.files)
            notes = rebuild.begin(storage, sources)
            call.settle_in(storage)
            settings = settings_file.settings(folder.settings)
            removals = Removals(storage.catalog.tombstones.names(), [note for note in notes if note.kind == "forget"])
            result = call.take_in(storage, lock, settings, 1, sources, removals)
            rebuild.finish(storage, settings, notes)
            unfinished.clear_catalog(storage.catalog)
            unfinished.clear_folder(folder)
    return result


def _rebuild_command(location: Location) -> str:
    location = location.without_passwords()
    words = ["rorqual", "import", "--rebuild", "-d", str(Folder(location.directory).path)]
    words += ["--catalog", location.catalog] if location.catalog else []
    words += ["--archive", location.archive] if location.archive else []
    return shlex.join(words)


def _check_needs_rebuild(location: Location) -> None:
    """Before anything is marked, so that a refusal leaves the collection as it was."""
    folder = Folder(location.directory)
    if location.catalog or folder.catalog.exists():
        with suppress(NoCollection), Storage(location, finishes=REBUILD) as storage:
            if storage.catalog.warcs.newest(1) and not Unfinished.in_catalog(storage.catalog):
                raise UsageError(
                    f"{storage.name} has a sound catalog, which knows more than a rebuilt one would; "
                    "to rebuild it all the same, move it away first."
                )
    rebuild.own_files(files_at(location.archive, folder))


class _Call(Destination):
    def __init__(
        self,
        directory: Pathlike,
        workers: int | None,
        catalog: str | None,
        archive: Pathlike | None,
        on_progress: OnProgress | None,
    ) -> None:
        super().__init__(directory, catalog, archive)
        self._workers = read_options(SETTINGS, {"workers": workers})["workers"]
        self._on_progress = on_progress
        if self._workers == 0:
            raise UsageError("An import runs on this machine, so it needs --workers 1 or more.")

    def take_in(
        self,
        storage: Storage,
        lock: int,
        settings: Settings,
        run: int,
        sources: Sequence[SourceFile],
        removals: Removals,
    ) -> Imported:
        catalog = storage.catalog
        imports = Imports(storage.catalog.database)
        started = time.monotonic()
        cursor = catalog.captures.last_id()
        waited = imports.count_waiting()
        location = storage.location._replace(directory=str(storage.folder.path))
        job = Job(location, run, 0, settings, Bounds(), {}, concurrency=self._workers or cores())

        def tick() -> None:
            last_commit.advance(storage.folder, catalog)
            if self._on_progress:
                self._on_progress(catalog.captures.last_id() - cursor)

        with closing(ImportPool(job, storage, lock, removals, tick)) as pool:
            survey = take_in(catalog, pool, sources)
        captures = count_captures_after(catalog, cursor)
        waiting = imports.count_waiting()
        return Imported(
            run=None,
            files=len(sources),
            records=survey.records,
            captures=captures,
            duplicates=max(0, survey.visits - captures - survey.mended - (waiting - waited)),
            unresolved=waiting,
            skipped=dict(survey.skipped),
            damaged=survey.damaged,
            problems=survey.problems,
            elapsed=round(time.monotonic() - started, 3),
            mended=survey.mended,
        )


def _is_archive(source: SourceFile) -> bool:
    if source.member:
        return True
    with open(source.path, "rb") as file:  # noqa: PTH123
        return holds_records(file)


def _set_aside_if_damaged(folder: Folder) -> None:
    with folder.writing():
        try:
            if folder.catalog.exists():
                with Catalog.open(folder.catalog) as catalog:
                    if catalog.database.damage():
                        raise DamagedCatalog
        except DamagedCatalog:
            with storage_errors(folder):
                folder.catalog.replace(f"{folder.catalog}.damaged")
        if not folder.catalog.exists():  # Or SQLite would apply the old catalog's last commits to the new one.
            for path in folder.path.glob(f"{folder.catalog.name}-*"):
                path.replace(str(path).replace(".sqlite-", ".sqlite.damaged-"))
