"""Adding archive files to a collection."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from rorqual.engine.job import Job
from rorqual.engine.supervisor.recovery import crash
from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.importing.notes import Removals
from rorqual.jobs.importing.passes import read_all
from rorqual.jobs.importing.pool import ImportPool
from rorqual.jobs.importing.sources import SourceFile, find_sources
from rorqual.model.errors import UsageError
from rorqual.model.machine import cores
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS, Bounds, Settings
from rorqual.model.vocabulary import RunKind
from rorqual.read.archives import holds_records
from rorqual.store import last_commit, settings_file
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.queries.importing import count_captures_after
from rorqual.store.storage import Storage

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


def archives_in(paths: Iterable[Pathlike]) -> list[SourceFile]:
    sources = find_sources(paths)
    if not any(map(_is_archive, sources)):
        what = f"{sources[0].name} is not" if len(sources) == 1 else "None of the files is"
        raise UsageError(f"{what} a WARC, ARC or WACZ file with records in it; name one that is, plain or gzipped.")
    return sources


class Importer:
    def __init__(self, destination: Destination, workers: int | None, on_progress: OnProgress | None) -> None:
        self.destination = destination
        self._workers = read_options(SETTINGS, {"workers": workers})["workers"]
        self._on_progress = on_progress
        if self._workers == 0:
            raise UsageError("An import runs on this machine, so it needs --workers 1 or more.")

    def add(self, sources: Sequence[SourceFile]) -> Imported:
        with self.destination.writing() as (storage, lock):
            settings = settings_file.settings(storage.folder.settings)
            run = _run_number(storage.catalog)
            result = self.read(storage, lock, settings, run, sources, Removals(storage.catalog.tombstones.names()))
            crash.finish_files(storage, seals_all=True)
            last = storage.catalog.runs.last()
            if last and last.id == run:  # An import that adds no capture makes no run.
                storage.catalog.runs.mark(run, "finished", time.time())
                result.run = run
            return result

    def read(
        self,
        storage: Storage,
        lock: int,
        settings: Settings,
        run: int,
        sources: Sequence[SourceFile],
        removals: Removals,
    ) -> Imported:
        """Turn the files' records into captures, in a collection that is open for writing."""
        catalog = storage.catalog
        imports = Imports(catalog.database)
        started = time.monotonic()
        cursor = catalog.captures.last_id()
        waiting_before = imports.count_waiting()
        location = storage.location._replace(directory=str(storage.folder.path))
        job = Job(location, run, 0, settings, Bounds(), {}, concurrency=self._workers or cores())

        def tick() -> None:
            last_commit.advance(storage.folder, catalog)
            if self._on_progress:
                self._on_progress(catalog.captures.last_id() - cursor)

        with closing(ImportPool(job, storage, lock, removals, tick)) as pool:
            counts = read_all(catalog, pool, sources)
        captures = count_captures_after(catalog, cursor)
        waiting = imports.count_waiting()
        return Imported(
            run=None,
            files=len(sources),
            records=counts.records,
            captures=captures,
            duplicates=max(0, counts.visits - captures - counts.mended - (waiting - waiting_before)),
            unresolved=waiting,
            skipped=dict(counts.skipped),
            damaged=counts.damaged,
            problems=counts.problems,
            elapsed=round(time.monotonic() - started, 3),
            mended=counts.mended,
        )


def _run_number(catalog: Catalog) -> int:
    """That of an interrupted import, which then goes on; or else the next."""
    last = catalog.runs.last()
    if last is None:
        return 1
    is_resumed = last.kind == RunKind.IMPORT and last.finished is None
    return last.id if is_resumed else last.id + 1


def _is_archive(source: SourceFile) -> bool:
    if source.member:
        return True
    with open(source.path, "rb") as file:  # noqa: PTH123
        return holds_records(file)
