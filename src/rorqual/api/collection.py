"""Reading a collection, whether or not a crawl is running in it."""

import dataclasses
import json
import os
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from rorqual.api.selection import Moment, Select, instant, moment, selection_of
from rorqual.api.upkeep import CollectionUpkeep
from rorqual.export.chunks import MAX_CHARS
from rorqual.jobs.scraping.options import MAX_CALLBACKS, CallOptions, OnError
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.request_key import address_of
from rorqual.model.scraping import ScrapeRule
from rorqual.policy.routes import typed_address
from rorqual.policy.urls import typed_url
from rorqual.store import settings_file
from rorqual.store.scratch import ScratchSet
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.follow.index import OnProgress
from rorqual.views.indexes.incoming import SomeLinks, links_in, some_links_in
from rorqual.views.pages import mementos, parameters
from rorqual.views.pages.losses import Losses, Rows, read_each
from rorqual.views.pages.page import Callback, Page
from rorqual.views.pages.periods import LinkPeriod, Periods
from rorqual.views.pages.route_links import page_behind
from rorqual.views.pages.scrape import record_of
from rorqual.views.pages.selection import LinkRow, link_rows, page_or_follow_up, select_pages, variants_at
from rorqual.views.reports import why
from rorqual.views.reports.failed_calls import CallbackFailure, failures_of
from rorqual.views.reports.typed_urls import url_meant

if TYPE_CHECKING:
    from pyoxigraph import Quad, Triple

    from rorqual.export.chunks.pages import Chunk
    from rorqual.export.llms import LlmsExport
    from rorqual.export.markdown.pages import MarkdownExport
    from rorqual.export.mirror import MirrorExport
    from rorqual.export.streams import StreamedExports
    from rorqual.export.tables.collected import RowExport
    from rorqual.export.tables.row_file import RowFile
    from rorqual.export.warc.files import Exported
    from rorqual.jobs.scraping.offline import Scraped
    from rorqual.views.indexes.audit.rules import Faults
    from rorqual.views.indexes.audit.view import Audit
    from rorqual.views.indexes.overview.view import Overview
    from rorqual.views.indexes.ranks.view import Ranks
    from rorqual.views.indexes.rdf.query_process import Answer
    from rorqual.views.indexes.rdf.result_table import SomeTriples, Table
    from rorqual.views.indexes.rdf.store import RdfStore, Serialised
    from rorqual.views.indexes.search.hits import Hit, Hits
    from rorqual.views.indexes.search.view import SearchView
    from rorqual.views.indexes.semantic.view import SemanticView
    from rorqual.views.pages.quads import OnReport
    from rorqual.views.reports.activity import Activity
    from rorqual.views.reports.cdx import CdxRow
    from rorqual.views.reports.diff import Diff
    from rorqual.views.reports.graph import Graph
    from rorqual.views.reports.run_changes import RunChanges
    from rorqual.views.reports.stats import Stats
    from rorqual.views.reports.status import SourceStatus, Status
    from rorqual.views.reports.visits import PageHistory

_FIRST_HITS = 200  # A search by meaning has no more.


class Collection(CollectionUpkeep):
    """What can be asked of a collection. Each answer comes from a view of its log."""

    _search: "SearchView | None" = None
    _semantic: "SemanticView | None" = None

    def pages(self, *, marks: bool = False, **select: Unpack[Select]) -> Rows[Page]:
        """A page for each URL tried. `marks` fills in duplicates and soft 404s, which reads new pages once."""
        from rorqual.views.indexes.marks import with_marks  # noqa: PLC0415

        pages = select_pages(self._source, selection_of(select))
        return with_marks(self._source, self._follower, pages) if marks else Rows(pages, Losses())

    def page(self, url: str, *, marks: bool = False, at: Moment | None = None) -> Page | None:
        """A URL's last answer, now or `at` a moment, or else its last attempt. None if it had not been tried."""
        from rorqual.views.indexes.marks import with_marks  # noqa: PLC0415

        page = page_or_follow_up(self._source, self._known_as(url), instant(at))
        if page and marks:
            [page] = with_marks(self._source, self._follower, [page])
        return page

    def body(self, url: str) -> bytes:
        """The decompressed body of a URL. Raises KeyError if none is stored."""
        page = self.page(url)
        if page is None or page.warc is None:
            raise KeyError(url)
        return page.body

    def links(self, *, text: bool = False, **select: Unpack[Select]) -> Rows[LinkRow]:
        """The links of the selected pages. `text` adds the anchors' text, read from the archive."""
        return link_rows(self._source, selection_of(select), with_text=text)

    def links_out(self, url: str, *, at: Moment | None = None) -> Iterator[LinkPeriod]:
        """A page's links, now or `at` a moment, each with the period for which it held."""
        return Periods(self._catalog).out_of(self._known_as(url), instant(at))

    def links_in(self, url: str, *, at: Moment | None = None) -> Iterator[LinkPeriod]:
        """The links that lead to a URL, whether or not it was fetched."""
        return links_in(self._follower(), self._known_as(url), instant(at))

    def some_links_in(self, url: str, offset: int, limit: int) -> SomeLinks:
        """A part of the links that lead to a URL, with their number. It is quick however many there are."""
        return some_links_in(self._follower(), self._known_as(url), offset, limit)

    def link_history(self, source: str, target: str) -> list[LinkPeriod]:
        """Each period in which one page linked to another, the earliest first."""
        return Periods(self._catalog).between(self._known_as(source), page_behind(self._catalog, typed_address(target)))

    def history(self, url: str) -> "PageHistory":
        """A URL's visits, the earliest first, and how often it changes."""
        from rorqual.views.reports.visits import page_history  # noqa: PLC0415

        return page_history(self._follower(), self._settings(), self._known_as(url))

    def diff(
        self, before: Moment | int | None = None, after: Moment | int | None = None, *, exact: bool = False
    ) -> "Diff":
        """What changed between two moments or run numbers: by default, the last two runs."""
        from rorqual.views.reports.diff import Diff  # noqa: PLC0415

        return Diff(self._source, before, after, self._known_as, exact=exact)

    def changes(self, before: int | None = None, after: int | None = None, *, catch_up: bool = True) -> "RunChanges":
        """What `diff` finds between two runs, kept to page through. Without `catch_up` it may lag behind the log."""
        from rorqual.views.reports.run_changes import RunChanges  # noqa: PLC0415

        return RunChanges(self._follower, self._known_as, before, after, catches_up=catch_up)

    def graph(self, *, at: Moment | None = None, hosts: bool = False) -> "Graph":
        """The graph of pages, or of hosts, with its measures. It needs the `graph` extra."""
        from rorqual.views.reports.graph import Graph  # noqa: PLC0415

        return Graph(self._catalog, None if at is None else moment(at), hosts=hosts)

    def ranks(self, *, catch_up: bool = True) -> "Ranks":
        """The most linked pages, PageRank, orphans and paths. Without `catch_up` they may lag behind the log."""
        from rorqual.views.indexes.ranks.view import Ranks  # noqa: PLC0415

        return Ranks(self._follower, self._known_as, catches_up=catch_up)

    def stats(self, *, at: Moment | None = None, marks: bool = True) -> "Stats":
        """`marks` counts near-duplicates too, which reads new pages once."""
        from rorqual.views.reports.stats import stats_of  # noqa: PLC0415

        return stats_of(self._source, self._follower(), self._settings(), instant(at), marks=marks)

    def audit(self, *, on_progress: Callable[[int], object] | None = None, **criteria: "Unpack[Faults]") -> "Audit":
        """`with collection.audit() as audit`. It reads each new page once, and tells `on_progress` how many so far."""
        from rorqual.views.indexes.audit.rules import CRITERIA, Criteria  # noqa: PLC0415
        from rorqual.views.indexes.audit.view import open_audit  # noqa: PLC0415

        chosen = Criteria(**read_options(CRITERIA, criteria))
        return open_audit(self._follower(), self._scope, chosen, on_progress)

    def overview(self, *, catch_up: bool = True) -> "Overview":
        """Counts, the URLs behind them and the grouped graph. Without `catch_up` they may lag behind the log."""
        from rorqual.views.indexes.overview.view import Overview  # noqa: PLC0415

        return Overview(self._follower, catches_up=catch_up)

    def items(self, *, among: Container[str] | None = None) -> Iterator[dict[str, Any]]:
        """What callbacks have returned: for all pages, or for those `among` some URLs."""
        rows = self._catalog.items.with_requests()
        return (json.loads(item) for key, item in rows if among is None or address_of(key) in among)

    def failures(self) -> Iterator[CallbackFailure]:
        """The pages on which a callback raised an error that `on_error="skip"` went past."""
        return failures_of(self._catalog)

    def scrape(
        self, on_page: Callback, *, on_error: OnError = "raise", max_callbacks: int = MAX_CALLBACKS
    ) -> "Scraped":
        """Run callbacks over the archive as a crawl would, with no request, and replace the items in one step."""
        from rorqual.jobs.scraping.offline import scrape  # noqa: PLC0415

        return scrape(self._storage, self._scope(), on_page, CallOptions(on_error, max_callbacks))

    def records(self, **select: Unpack[Select]) -> Rows[dict[str, Any]]:
        """What the `[[scrape]]` rules of rorqual.toml find: one record for each page where they find anything."""
        rules = self._scrape_rules()
        if not any(rule.field for rule in rules):
            raise UsageError(f"{self._folder.settings} has no [[scrape]] section with a `field`; add one.")
        return read_each(self.pages(**select), partial(record_of, rules=rules))

    def quads(
        self,
        *,
        source_graphs: bool = False,
        provenance: bool = False,
        on_report: "OnReport | None" = None,
        **select: Unpack[Select],
    ) -> "Iterator[Quad]":
        """All RDF in the selected documents. `on_report` is told how each one went that had triples or errors."""
        from rorqual.views.pages.quads import Quads  # noqa: PLC0415

        is_ok = select.pop("ok", False)  # RDF comes in every role, not only in pages.
        pages = (page for page in self.pages(**select) if page.has_content or not is_ok)
        quads = Quads(self._source, self._scrape_rules(), source_graphs=source_graphs, provenance=provenance)
        return quads.of_pages(pages, on_report)

    def quads_at(self, url: str, *, on_report: "OnReport | None" = None) -> "Iterator[Quad]":
        """The RDF in one URL's documents."""
        from rorqual.views.pages.quads import Quads  # noqa: PLC0415

        pages = variants_at(self._source, self._known_as(url))
        return Quads(self._source, self._scrape_rules()).of_pages(pages, on_report)

    def query(self, sparql: str) -> "AbstractContextManager[Answer]":
        """Run SPARQL: `with collection.query(...) as answer`. The answer is pyoxigraph's."""
        return self._rdf_store().query(sparql)

    def partial_documents(self) -> dict[str, str]:
        """The documents that SPARQL sees only a part of, such as a dump that was cut short, each with the reason."""
        return self._rdf_store().partial()

    def sparql(
        self,
        query: str,
        *,
        time_limit: float = 30.0,
        accept: Sequence[str] = (),
        graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> "Serialised":
        """Run SPARQL within limits of time and memory. The answer is in the first media type of `accept` that fits."""
        return self._rdf_store().query_apart(query, time_limit, accept=accept, graphs=graphs, named=named_graphs)

    def sparql_table(self, query: str, *, time_limit: float = 30.0) -> "Table":
        """The first 500 rows of what `sparql` answers, as text."""
        table = self._rdf_store().table(query, time_limit)
        return dataclasses.replace(table, partial_documents=len(self.partial_documents()))

    def sparql_download(self, query: str, *, time_limit: float = 30.0) -> AbstractContextManager[Any]:
        """As `query`, but in a process of its own, which ends if it gives nothing more for `time_limit`."""
        return self._rdf_store().download(query, time_limit)

    def triples_about(self, term: str) -> "Iterator[Triple]":
        """Those that have an IRI or a blank node (`_:label`) in them, and those of the document that it names."""
        return self._rdf_store().triples_about(term)

    def some_triples_about(self, term: str, offset: int, limit: int) -> "SomeTriples":
        """A part of `triples_about` as text, with their number."""
        return self._rdf_store().some_triples_about(term, offset, limit)

    def feed(self, since: int = 0, *, limit: int = 1000, check: str | None = None) -> bytes:
        """One part of what `pull` reads: JSON Lines, the first of which has the `cursor` and `check` to go on with."""
        from rorqual.views.reports.feed import feed_part  # noqa: PLC0415

        return feed_part(self._source, self._storage.identity(), since, limit, check)

    def soif(self, **select: Unpack[Select]) -> Rows[bytes]:
        """A SOIF object for each selected page."""
        from rorqual.export.soif import soif_objects  # noqa: PLC0415

        return soif_objects(self.pages(**select))

    def sources(self) -> "list[SourceStatus]":
        """The collections and SOIF files that this one has pulled from."""
        from rorqual.views.reports.status import sources_of  # noqa: PLC0415

        return sources_of(self._catalog)

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        site: str | None = None,
        type: str | None = None,
        language: str | None = None,
        after: Moment | None = None,
        before: Moment | None = None,
        fold: bool = True,
        semantic: bool = False,
        model: str | os.PathLike[str] | None = None,
    ) -> "Hits":
        """Any text is a valid query. The index catches up first. `fold` shows duplicates as one hit.

        `semantic` searches by meaning too, with the collection's `model`, which is downloaded if need be.
        """
        from rorqual.views.indexes.search.finder import request_for  # noqa: PLC0415

        start = moment(after) if after else None
        end = moment(before) if before else None
        request = request_for(query, limit, offset, fold, (start, end), site=site, type=type, lang=language)
        if _is_semantic(semantic, model):
            return self._semantic_view().search(request, model)
        return self._search_view().search(request)

    def all_hits(
        self,
        query: str,
        *,
        after: Moment | None = None,
        before: Moment | None = None,
        language: str | None = None,
        fold: bool = True,
        semantic: bool = False,
        **filters: str | None,
    ) -> "Iterator[Hit]":
        """Every hit of a `search`, the best first."""
        from rorqual.views.indexes.search.finder import request_for  # noqa: PLC0415

        period = moment(after) if after else None, moment(before) if before else None
        request = request_for(query, _FIRST_HITS, 0, fold, period, lang=language, **filters)
        return iter(self._semantic_view().search(request, None)) if semantic else self._search_view().all_hits(request)

    def url_meant(self, text: str) -> str | None:
        """The URL that a person means by a text, in the collection's spelling. None if it is words to search for."""
        return url_meant(self._catalog, self._scope(), text)

    def complete(self, query: str) -> list[str]:
        """The query with its last word completed from the collection's own words, in up to 8 ways."""
        return self._search_view().complete(query)

    def index(
        self,
        on_progress: OnProgress | None = None,
        *,
        semantic: bool = False,
        model: str | os.PathLike[str] | None = None,
    ) -> int:
        """Bring the search index up to date, as each search does. Returns how many documents it holds."""
        if _is_semantic(semantic, model):
            return self._semantic_view().catch_up(model, on_progress)
        return self._search_view().catch_up(on_progress)

    def count_unsearchable(self) -> int:
        """How many pages the search index lacks, as their WARC file is missing or damaged."""
        return self._search_view().count_left_out()

    def semantic_model(self) -> str | None:
        """The model that its semantic index was built with. None if there is none, or the model's files are gone."""
        from rorqual.views.indexes.semantic.choice import ready_model  # noqa: PLC0415

        return ready_model(self._folder)

    def export_items(self, file: str | os.PathLike[str], *, format: str | None = None) -> "RowExport":
        """Write the items as the file's name says: .csv, .jsonl or .json, each also with .gz, or .parquet."""
        from rorqual.export.tables.collected import export_dicts  # noqa: PLC0415

        to = self._row_file(file, format)
        return export_dicts(self.items(), to)

    def export_records(
        self, file: str | os.PathLike[str], *, format: str | None = None, **select: Unpack[Select]
    ) -> "RowExport":
        """Write what `records` gives, in the formats of `export_items`."""
        from rorqual.export.tables.collected import export_dicts  # noqa: PLC0415

        to = self._row_file(file, format)
        return export_dicts(self.records(**select), to)

    def export_pages(
        self,
        file: str | os.PathLike[str],
        *,
        format: str | None = None,
        text: bool = False,
        select: str | None = None,
        marks: bool = True,
        **pages: Unpack[Select],
    ) -> "RowExport":
        """Write a row for each page. `text` adds its main text and Markdown, from where the CSS of `select` says."""
        from rorqual.export.tables.collected import export_pages  # noqa: PLC0415

        to = self._row_file(file, format)
        return export_pages(self.pages(marks=marks, **pages), to, text=text, select=select)

    def export_links(
        self, file: str | os.PathLike[str], *, format: str | None = None, text: bool = False, **select: Unpack[Select]
    ) -> "RowExport":
        """Write what `links` gives, in the formats of `export_items`."""
        from rorqual.export.tables.collected import export_links  # noqa: PLC0415

        to = self._row_file(file, format)
        return export_links(self.links(text=text, **select), to, text=text)

    def export_warc(self, target: str | os.PathLike[str], **select: Unpack[Select]) -> "Exported":
        """Write the selected pages' captures to a .warc.gz file, or to a folder of them. Each stands alone."""
        from rorqual.export.warc.files import export_warc  # noqa: PLC0415

        return export_warc(self._storage, target, selection_of(select), self._settings())

    def export_wacz(self, file: str | os.PathLike[str], **select: Unpack[Select]) -> "Exported":
        """Write the selected pages' captures as a WACZ package."""
        from rorqual.export.warc.files import export_wacz  # noqa: PLC0415

        return export_wacz(self._storage, file, selection_of(select), self._settings())

    def export_mirror(self, folder: str | os.PathLike[str], **select: Unpack[Select]) -> "MirrorExport":
        """Write the selected pages, and what they embed, as a folder to browse offline."""
        from rorqual.export.mirror import export_mirror  # noqa: PLC0415

        cleaned = partial(parameters.cleaned, self._catalog, self._settings())
        return export_mirror(self._source, Path(folder).expanduser(), selection_of(select), cleaned)

    def streamed(self, among: ScratchSet | None = None) -> "StreamedExports":
        """The archives and the folders above, each written to one stream."""
        from rorqual.export.streams import StreamedExports  # noqa: PLC0415

        return StreamedExports(self._storage, self._settings(), among)

    def mementos(self, url: str) -> list[Page]:
        """A URL's stored responses, or those of its hash route if that is a page. The earliest comes first."""
        return mementos.mementos(
            self._source, typed_address(url), lambda url: parameters.cleaned(self._catalog, self._settings(), url)
        )

    def memento(self, url: str, near: Moment | None = None) -> Page | None:
        """The stored response closest to a moment, before or after it. By default, the newest."""
        return mementos.closest(self.mementos(url), None if near is None else moment(near))

    def answers(self, url: str, post: bytes | None = None) -> list[Page]:
        """The stored responses to a POST with this body, or else to a script's GET that is kept apart from the page."""
        return mementos.answers(
            self._source, typed_url(url)[0], post, lambda url: parameters.cleaned(self._catalog, self._settings(), url)
        )

    def answer_to(
        self, url: str, post: bytes | None = None, *, near: Moment | None = None, as_data: bool = False
    ) -> Page | None:
        """The stored response that a replayed page gets for a request. `as_data` is for one by `fetch` or XHR."""
        cleaned = partial(parameters.cleaned, self._catalog, self._settings())
        when = None if near is None else moment(near)
        return mementos.answer_to(self._source, typed_url(url)[0], post, when, cleaned, as_data=as_data)

    def cdx(self, url: str, *, match: str | None = None, reverse: bool = False) -> "Iterator[CdxRow]":
        """Stored responses, by SURT key and time. `match` is `exact`, `prefix`, `host` or `domain`."""
        from rorqual.views.reports.cdx import cdx_rows  # noqa: PLC0415

        return cdx_rows(self._source, url, match, reverse=reverse)

    def export_markdown(
        self, folder: str | os.PathLike[str], *, select: str | None = None, prune: bool = False, **pages: Unpack[Select]
    ) -> "MarkdownExport":
        """A file for each page. `select` is CSS for the content; `prune` removes the files of pages that are gone."""
        from rorqual.export.markdown.pages import export_markdown  # noqa: PLC0415

        return export_markdown(self._source, Path(folder).expanduser(), selection_of(pages), select=select, prune=prune)

    def chunks(
        self, *, max_chars: int = MAX_CHARS, select: str | None = None, **pages: Unpack[Select]
    ) -> "Rows[Chunk]":
        """The pages' Markdown, cut at headings. With `since`, the chunks to add and to delete after that cursor."""
        from rorqual.export.chunks.changes import chunk_rows  # noqa: PLC0415

        return chunk_rows(self._source, selection_of(pages), max_chars, select)

    def export_llms(
        self, folder: str | os.PathLike[str], *, select: str | None = None, **pages: Unpack[Select]
    ) -> "LlmsExport":
        """Write llms.txt, which lists the selected pages, and llms-full.txt, which has their Markdown."""
        from rorqual.export.llms import export_llms  # noqa: PLC0415

        return export_llms(self._source, Path(folder).expanduser(), selection_of(pages), select)

    def status(self) -> "Status":
        """Where the crawl stands, with its counts."""
        from rorqual.views.reports.status import status_of  # noqa: PLC0415

        return status_of(self._storage)

    def activity(self) -> "Activity":
        """The state, the rate, the slowest hosts and the latest errors. Cheap enough to poll."""
        from rorqual.views.reports.activity import activity_of  # noqa: PLC0415

        return activity_of(self._storage)

    def why(self, url: str, *, marks: bool = True) -> why.Explanation:
        """The path from a seed to a URL, or the rule that refused it."""
        url = typed_address(url)
        scope = self._scope()
        known_as = why.stored_form(self._catalog, scope, url)
        page = self.page(known_as, marks=marks)
        return why.explain(self._catalog, scope, url, known_as, page if page and page.url == known_as else None)

    def close(self) -> None:
        if self._search:
            self._search.close()
        self._semantic = None
        super().close()

    def _row_file(self, file: str | os.PathLike[str], format: str | None) -> "RowFile":
        from rorqual.export.tables.row_file import row_file  # noqa: PLC0415

        return row_file(Path(file).expanduser(), format, self._folder, option="`format`")

    def _follower(self) -> Follower:
        return Follower(self._storage)

    def _rdf_store(self) -> "RdfStore":
        from rorqual.views.indexes.rdf.store import RdfStore  # noqa: PLC0415

        return RdfStore(self._follower(), self._scrape_rules())

    def _search_view(self) -> "SearchView":
        from rorqual.views.indexes.search.view import SearchView  # noqa: PLC0415

        follower = self._follower()
        with self._opening:
            if self._search is None or self._search.storage is not follower.storage:
                self._search = SearchView(follower)
            return self._search

    def _semantic_view(self) -> "SemanticView":
        from rorqual.views.indexes.semantic.view import SemanticView  # noqa: PLC0415

        words = self._search_view()
        with self._opening:
            if self._semantic is None or self._semantic.words is not words:
                self._semantic = SemanticView(words)
            return self._semantic

    def _scrape_rules(self) -> tuple[ScrapeRule, ...]:
        return settings_file.scrape_rules(self._folder.settings)


def _is_semantic(semantic: bool, model: object) -> bool:
    if model is not None and not semantic:
        raise UsageError("A model is only for search by meaning; add --semantic, or `semantic=True` in Python.")
    return semantic
