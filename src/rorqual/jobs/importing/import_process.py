"""An importing process. It is sent its job and then its tasks, and gives one answer to each task."""

import sys
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from rorqual.engine.job import Job
from rorqual.engine.supervisor.recovery import later_records
from rorqual.jobs.importing.intake import Intake, Overlap
from rorqual.jobs.importing.notes import Removals, notes_in
from rorqual.jobs.importing.tasks import OVERLAP, ReadFile, ResolveRevisits
from rorqual.jobs.importing.visits import ArchivedVisit, RecordCounts, paired, url_in, visit_of, with_conversions
from rorqual.model.errors import RorqualError
from rorqual.model.records import Seed
from rorqual.process.parent import Parent
from rorqual.read.archives import CUT_SHORT, ArchiveRecord, Damage, read_archive
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog import code_names
from rorqual.store.catalog.imports import Imports
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage
from rorqual.store.unfinished import REBUILD

_VISITS = ("response", "resource", "revisit")
_LARGEST_REQUEST = 64 * 2**20  # It is held in memory.


class TaskRunner(NamedTuple):
    storage: Storage
    intake: Intake
    removals: Removals
    parent: Parent[RecordCounts | str, Any]

    def read(self, task: ReadFile) -> RecordCounts:
        source = task.source
        counts = RecordCounts()
        scratch = str(self.storage.folder.scratch)
        # Every share of a file meets all its records, and only the first counts them.
        of_file = RecordCounts() if task.share.number else counts
        for record, request, made in with_conversions(paired(self._records(task, of_file))):
            self.parent.check_alive()
            if record.fields.get("warc-type", "").lower() not in _VISITS:
                notes = notes_in(record, source.path) if source.is_own else ()
                self.storage.catalog.seeds.add([Seed(note.name) for note in notes if note.kind == NoteKind.SEED])
                for note in notes:
                    if note.kind == NoteKind.OWN_CODE:
                        code_names.restore(self.storage.catalog.database, note.name)
                    elif note.kind == NoteKind.SENT:
                        self.intake.note_sent(bytes.fromhex(note.name))
            elif (url := url_in(record.fields.get("warc-target-uri", ""))) is None:
                of_file.skipped["not-http"] += 1
            elif request and _is_unusable(request) and not source.is_own:
                of_file.skipped["not-get"] += 1
            elif url in self.removals.forgotten and not source.is_own:
                of_file.skipped["forgotten"] += 1
            elif task.share.holds(url):
                visit = visit_of(record, request, url, scratch, is_own=source.is_own)
                if isinstance(visit, Damage):
                    counts.note(source.name, visit)
                else:
                    counts.visits += 1
                    if made and source.is_own:
                        visit = visit._replace(end=made[-1].end, conversions=[each.start for each in made])
                    self.intake.take(visit._replace(file=source.path) if source.is_own else visit)
        return counts

    def resolve(self, task: ResolveRevisits) -> RecordCounts:
        counts = RecordCounts()
        for key, url, text in Imports(self.storage.catalog.database).waiting():
            self.parent.check_alive()
            try:
                if task.share.holds(url):
                    self.intake.resolve(key, ArchivedVisit.from_text(text), may_infer=task.may_infer)
            except DamagedRecord:
                continue  # It goes on waiting, and `verify` reports its original.
        return counts

    def _records(self, task: ReadFile, counts: RecordCounts) -> Iterator[ArchiveRecord]:
        source = task.source
        try:
            with source.open(self.storage) as file:
                for found in read_archive(file, str(self.storage.folder.scratch)):
                    if isinstance(found, ArchiveRecord):
                        counts.records += 1
                        yield found
                        continue
                    counts.note(source.name, found)
                    if source.is_own and found.problem == CUT_SHORT:
                        later_records.note_torn(self.storage.catalog, source.path, found.offset, source.size)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
            counts.note(source.name, Damage(0, f"it cannot be unpacked ({error})"))


def _is_unusable(request: ArchiveRecord) -> bool:
    return request.block.size > _LARGEST_REQUEST or next(iter(request.block), b"").startswith(b"CONNECT ")


def serve(parent: Parent[RecordCounts | str, Any]) -> None:
    parent.hold_lock()
    job: Job
    job, unreadable, removals = parent.receive()
    try:
        with Storage(job.location, finishes=REBUILD) as storage, storage_errors(storage.folder):
            runner = TaskRunner(storage, Intake(job, storage, unreadable, removals), removals, parent)
            while task := parent.receive():
                counts = runner.read(task) if isinstance(task, ReadFile) else runner.resolve(task)
                runner.intake.commit()
                counts.mended = runner.intake.mended
                runner.intake.mended = 0
                parent.send(counts)
            runner.intake.commit(is_last=True)
    except Overlap:
        sys.exit(OVERLAP)
    except RorqualError as error:
        parent.send(str(error))


if __name__ == "__main__":
    with Parent[RecordCounts | str, Any]() as pool:
        serve(pool)
