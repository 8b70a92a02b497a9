"""The search index as it follows the log.

A kill loses nothing: the tables commit pages with their position, and a key stays stale until tantivy has committed it.
"""

from contextlib import closing
from pathlib import Path

import tantivy

from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, IndexProgress, OnProgress
from rorqual.views.indexes.search import priors, schema
from rorqual.views.indexes.search.documents import DocumentReader, UrlState
from rorqual.views.indexes.search.replacements import replacements
from rorqual.views.indexes.search.tables import TABLES, SearchTables

_TWO_THREADS_FROM = 1000  # Documents.
_KEYS_PER_COMMIT = 20_000
_TEXT_PER_COMMIT = 80_000_000
_WRITER_MEMORY = 96_000_000
# About a second's work.
_MOST_REWRITTEN = 2000
_LARGEST_REWRITTEN = 6_000_000
_RANKED_AGAIN_AT = 0.1  # The share of documents that came, went or changed their links.


class SearchIndex(Index):
    name = "search-8"
    schema = TABLES
    cache_mb = 48
    entries_per_commit = 2000
    looks_twice = True

    def reset(self, build: Build) -> None:
        tantivy.Index(schema.SCHEMA, str(build.folder))

    def apply(self, build: Build, entries: Entries) -> None:
        tables = SearchTables(build.db)
        versions = {url: tables.version_of(url) for url in entries.urls()} | dict.fromkeys(entries.again)
        relinked = tables.note("relinked", 0)
        for url, state in entries.examined(DocumentReader, versions):
            relinked += tables.record(state or UrlState(url))
            if state and state.document and state.document.links_to_routes:  # Each may yet turn out to be a page.
                entries.doubt(url)
        tables.set_note("relinked", relinked)

    def after_crawl(self, build: Build) -> None:
        """A page is replaced as links to it come, and tantivy's statistics count its old copies until it merges them.

        That shifts the scores of a small index, which is quickly written again.
        """
        tables = SearchTables(build.db)
        if tables.count("documents") <= _MOST_REWRITTEN and tables.packed_size() <= _LARGEST_REWRITTEN:
            tables.mark_all_unindexed()
            tables.set_note("relinked", tables.count("documents"))

    def is_settled(self, build: Build) -> bool:
        return not SearchTables(build.db).has_stale()

    def settle(self, build: Build, report: OnProgress) -> None:
        build.db.execute("PRAGMA synchronous = FULL")  # After a power cut, tantivy must not be ahead of the tables.
        tables = SearchTables(build.db)
        with tables.transaction():
            tables.settle()
            if tables.note("relinked", 0) > _RANKED_AGAIN_AT * tables.count("documents"):
                priors.refresh(tables)
                tables.set_note("relinked", 0)
        _write(build, report)


def _write(build: Build, report: OnProgress) -> None:
    """From the tables' stale keys to tantivy."""
    tables = SearchTables(build.db)
    # After a kill, the index may hold more than the tables know of.
    was_cut_off = tables.note("is_writing", False)
    total = tables.count("stale")
    tables.set_note("is_writing", True)
    index = open_index(build.folder)
    is_first = not index.searcher().num_docs
    writer = index.writer(_WRITER_MEMORY, 2 if total >= _TWO_THREADS_FROM else 1)
    states: list[tuple[bytes, int]] = []
    size = 0
    try:
        with closing(replacements(build, always=was_cut_off)) as stream:
            for done, each in enumerate(stream, 1):
                # tantivy looks for each deleted key in each segment, which is quadratic.
                if each.entries is not None and not is_first:
                    writer.delete_documents_by_term("key", each.key)
                for entry in each.entries or ():
                    writer.add_document(schema.document(entry))
                states += each.states
                size += each.size
                if done % 500 == 0 or done == total:
                    report(IndexProgress("indexing", done, total))
                if done % _KEYS_PER_COMMIT == 0 or done == total or size > _TEXT_PER_COMMIT:
                    writer.commit()
                    with tables.transaction():
                        tables.mark_indexed(each.key, states)
                    states.clear()
                    size = 0
        tables.set_note("is_writing", False)
    finally:
        writer.wait_merging_threads()  # This frees tantivy's own lock too.


def open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader("manual")
    return index
