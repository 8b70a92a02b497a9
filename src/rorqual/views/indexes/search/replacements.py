"""From the tables' stale keys to what tantivy should hold for each: on all cores, if there are many."""

import hashlib
import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.search import schema
from rorqual.views.indexes.search.documents import OwnFields
from rorqual.views.indexes.search.tables import SearchTables
from rorqual.views.indexes.search.words import Vocabulary
from rorqual.views.pages import readers

_PARALLEL_FROM = 2500  # Documents. Fewer are stemmed sooner than processes start.
_READER_CACHE_MB = 8


class Replacement(NamedTuple):
    key: int
    entries: list[schema.Entry] | None  # None if tantivy has them already.
    states: list[tuple[bytes, int]]  # For `mark_indexed`.
    size: int  # Characters of text.


def replacements(build: Build, *, always: bool) -> Generator[Replacement, None, None]:
    """In the order of the keys. With `always`, also of documents that the tables take for indexed."""
    tables = SearchTables(build.db)
    replace = partial(_replacement, tables, Vocabulary(), always)
    keys = tables.stale_keys()
    if min(tables.count("stale"), tables.count("documents")) < _PARALLEL_FROM:
        yield from map(replace, keys)
        return
    tasks, ahead = itertools.tee(readers.in_tasks(keys))
    with closing(readers.ReaderPool(partial(_reader, build.folder.absolute(), always))) as pool:
        for task, results in zip(tasks, pool.read(ahead), strict=True):
            yield from (result or replace(key) for key, result in zip(task, results, strict=True))


@contextmanager
def _reader(folder: Path, always: bool) -> Iterator[readers.Reader[int, Replacement | None]]:
    vocabulary = Vocabulary()

    def tried(key: int) -> Replacement | None:
        """What fails here is done again by the parent, which can make a damaged index anew."""
        with suppress(Exception):
            return _replacement(SearchTables(build.db), vocabulary, always, key)
        return None

    with closing(Build(folder, _READER_CACHE_MB)) as build:
        yield lambda keys: list(map(tried, keys))


def _replacement(tables: SearchTables, vocabulary: Vocabulary, always: bool, key: int) -> Replacement:
    rows = [(row, tables.anchors(key, row.id)) for row in tables.rows_at(key)]
    state = _digest((row[:-1], anchors) for row, anchors in rows)
    if rows and not always and all(row.indexed_as == state for row, _ in rows):
        return Replacement(key, None, [], 0)
    entries = []
    size = 0
    for row, anchors in rows:
        fields = OwnFields.unpacked(tables.packed_fields(row.id))
        entries.append(schema.entry(key, row, fields, anchors, vocabulary))
        size += len(fields.text)
    return Replacement(key, entries, [(state, row.id) for row, _ in rows], size)


def _digest(values: Iterable[object]) -> bytes:
    return hashlib.sha256(repr(list(values)).encode()).digest()[:16]
