"""The course of an import: all files, and then the revisits, whose originals may be in any of them."""

import math
from collections.abc import Sequence

from rorqual.engine.job import READMISSIONS
from rorqual.jobs.importing.pool import ImportPool
from rorqual.jobs.importing.sources import SourceFile
from rorqual.jobs.importing.tasks import ReadFile, ResolveRevisits, Share
from rorqual.jobs.importing.visits import RecordCounts
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.imports import Imports

_BYTES_A_SHARE = 1 << 20
_MOST_SHARES = 4  # Processes on one file. Each must decompress all of it, so more gain little.
_REVISITS_A_SHARE = 500
_DONE = "imported "  # Facts that let an interrupted import pass over whole files.


def read_all(catalog: Catalog, pool: ImportPool, sources: Sequence[SourceFile]) -> RecordCounts:
    counts = RecordCounts()
    # After `forget --undo`, a file that was done may have records that are wanted again.
    readmissions = catalog.facts.last_number(READMISSIONS)
    left = [each for each in sources if catalog.facts.get(_DONE + each.fingerprint) != readmissions]
    total = sum(each.size for each in left) or 1
    shares = {}
    for source in sorted(left, key=lambda each: -each.size):
        fair = math.ceil(pool.size * source.size / total - 0.25)
        shares[source] = max(1, min(fair, source.size // _BYTES_A_SHARE, _MOST_SHARES))
    tasks = [ReadFile(source, Share(number, count)) for source, count in shares.items() for number in range(count)]
    for task, found in pool.run(tasks):
        assert isinstance(task, ReadFile)
        counts.add(found)
        shares[task.source] -= 1
        if not shares[task.source] and not found.damaged:
            catalog.facts.set(_DONE + task.source.fingerprint, readmissions)
    _resolve(Imports(catalog.database), pool, counts)
    pool.finish()
    catalog.facts.drop_starting_with(_DONE)
    return counts


def _resolve(imports: Imports, pool: ImportPool, counts: RecordCounts) -> None:
    """In rounds, since a revisit may refer to another."""
    for may_infer in (False, True):
        before = math.inf
        while 0 < (waiting := imports.count_waiting()) < before:
            before = waiting
            count = min(pool.size, 1 + waiting // _REVISITS_A_SHARE)
            for _, found in pool.run(ResolveRevisits(Share(number, count), may_infer) for number in range(count)):
                counts.add(found)
