"""The semantic index as it follows the log.

Embedding is slow, so a commit holds only a few pages. The graphs are made from the tables, at the end.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from rorqual.model.machine import cores
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, IndexProgress, OnProgress
from rorqual.views.indexes.search.documents import DocumentReader, OwnFields
from rorqual.views.indexes.semantic import segments
from rorqual.views.indexes.semantic.encoder import Encoder
from rorqual.views.indexes.semantic.passages import passages_of
from rorqual.views.indexes.semantic.tables import TABLES, VectorTables


class SemanticIndex(Index):
    name = "semantic-3"
    schema = TABLES
    cache_mb = 16
    entries_per_commit = 5
    looks_twice = True

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def inputs(self) -> object:
        return self._encoder.identity

    def apply(self, build: Build, entries: Entries) -> None:
        tables = VectorTables(build.db)
        texts: dict[bytes, str] = {}
        pages = []
        versions = {url: tables.version_of(url) for url in entries.urls()}
        for url, state in entries.examined(DocumentReader, versions):
            if state and state.is_unchanged:
                continue
            document = state.document if state else None
            passages = passages_of(OwnFields.unpacked(document.packed_fields)) if document else []
            texts |= {_digest(each.text): each.text for each in passages}
            places = [(each.start, each.end, _digest(each.text)) for each in passages]
            pages.append((url, document.version if document else None, places))
        self._embed(tables, {digest: text for digest, text in texts.items() if not tables.has_vector(digest)})
        tables.drop_unused([vector for page in pages for vector in tables.set_page(*page)])

    def is_settled(self, build: Build) -> bool:
        return not VectorTables(build.db).stale_segments()

    def settle(self, build: Build, report: OnProgress) -> None:
        build.db.execute("PRAGMA synchronous = FULL")  # After a power cut, the tables must not name a removed file.
        tables = VectorTables(build.db)
        stale = tables.stale_segments()
        for done, (number, old) in enumerate(stale, 1):
            tables.set_segment(
                number, segments.write_segment(build.folder, number, old, dict(tables.vectors_in(number)))
            )
            segments.remove_others(build.folder, tables.segment_files())
            report(IndexProgress("linking", done, len(stale)))

    def _embed(self, tables: VectorTables, texts: dict[bytes, str]) -> None:
        threads = ThreadPoolExecutor(cores())
        try:
            for digest, vector in zip(texts, threads.map(self._encoder.passage, texts.values()), strict=True):
                tables.add_vector(digest, vector.tobytes())
        finally:
            threads.shutdown(cancel_futures=True)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
