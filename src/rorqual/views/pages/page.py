"""One page as users see it: the fields of `export pages`, and its content on demand."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from rorqual.model.errors import StorageError, UsageError
from rorqual.model.http import HTML_TYPES, Head
from rorqual.model.outcomes import FAILURES, SHUT_OUT, WHOLE
from rorqual.model.records import CONTENT_STATUSES, UNLINKED, Capture, Content, Entry, Link, Logged, Place
from rorqual.model.request_key import address_of, is_custom, method_of, url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy import ranges
from rorqual.policy.evidence import suspicions
from rorqual.policy.routes import route_in
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import resolve
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document
from rorqual.read.response import bytes_to_read, is_html, text_of
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog
from rorqual.views.pages.element import Element, Selectable
from rorqual.views.pages.page_row import PAGE_FIELDS, PageRow
from rorqual.views.pages.repeats import Lines, Repeats
from rorqual.views.pages.requests import Fields, request_for, with_headers
from rorqual.views.pages.route_links import anchors_to_pages, to_pages

if TYPE_CHECKING:
    from collections.abc import Iterator

    from rorqual.model.summary import Summary
    from rorqual.read.html.tree import Tree
    from rorqual.read.selecting.dom import Dom
    from rorqual.read.text.page import MainContent
    from rorqual.store.storage import Location


_REMEMBERED_SAMPLES = 64
_LONGEST_SAMPLE = 500_000  # Characters.

Callback = Callable[["Page"], object]
Ask = Callable[["Page", RequestSpec, Callback | None, object], None]  # The last is the context.


@dataclass
class Source:
    """Where pages get their content from."""

    catalog: Catalog
    archive: ArchiveReader
    location: "Location | None" = None  # With it, other processes can read its pages too.
    _repeats: Repeats | None = field(default=None, repr=False, compare=False)

    def repeats(self, end: int | None = None) -> Repeats:
        """What its sites repeat, now or at a cursor."""
        end = self.catalog.captures.last_id() if end is None else end
        if self._repeats is None or self._repeats.end != end:
            self._repeats = Repeats(self.catalog, self._own_text, end)
        return self._repeats

    @cached_property
    def _own_text(self) -> Callable[[Logged], str]:
        """A running crawl moves the log's end again and again, but seldom changes the samples."""
        from rorqual.read.text import content_of  # noqa: PLC0415

        @lru_cache(_REMEMBERED_SAMPLES)
        def text_of(logged: Logged) -> str:
            content = content_of(self.page(None, logged).document)
            return content.text if content and len(content.text) <= _LONGEST_SAMPLE else ""

        return text_of

    def attach(self, page: "Page") -> "Page":
        """For a page that another process has `detached`."""
        page._source = self
        return page

    def page(self, entry: Entry | None, logged: Logged | None, change: str | None = None) -> "Page":
        """The page for a URL's row, one of its captures, or both."""
        known = entry or (logged and logged.capture)
        assert known
        # What answered decides between page and data, whichever was asked for.
        role = logged.capture.role if logged and {known.role, logged.capture.role} <= set(DOCUMENTS) else known.role
        if entry and entry.is_outside:
            role = Role.OUTSIDE
        page = Page(address_of(known.url), str(role), change=change, _source=self)
        if is_custom(known.url):
            page.method = method_of(known.url)
        if logged:
            capture = logged.capture
            page.cursor = logged.id
            page.run = logged.run
            page.capture = capture
            for name in _COPIED:
                setattr(page, name, getattr(capture, name))
            response = self.catalog.captures.response_of(capture) if capture.stands_for else capture
            page._response = response
            page.time = format_moment(capture.time)
            page.warc = response.warc
            page.offset = response.start
            page.rendered = bool(capture.dom_back)
            page.digest = f"sha256:{capture.digest.hex()}" if capture.digest else None
        if entry:
            page.depth = entry.depth % UNLINKED
            page.via = entry.via and address_of(entry.via)
            page.view_of = suspicions.view_of(entry.detail)
            if not logged:
                page.outcome = entry.outcome
                page.detail = entry.detail
        return page


_COPIED = [name for name in PAGE_FIELDS if name in Capture._fields and name not in ("url", "role", "time", "digest")]


class _FromBody:
    """A field that is read from the body when it is wanted, unless the catalog has it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, page: "Page", value: str | None) -> None:
        vars(page)[self._name] = value

    def __get__(self, page: "Page | None", owner: type) -> str | None:
        return (vars(page)[self._name] or page._read_field(self._name)) if page else None


@dataclass
class Page(PageRow, Selectable):
    """What the docs do not show, such as `capture`, `document`, `tree` and `metadata`, is for views, and may change."""

    description = _FromBody()
    author = _FromBody()
    published = _FromBody()
    modified = _FromBody()
    image = _FromBody()

    _source: Source | None = field(default=None, repr=False, compare=False)
    capture: Capture | None = field(default=None, repr=False, compare=False)
    _response: Capture | None = field(default=None, repr=False, compare=False)  # The capture that has the record.
    context: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    _ask: "Ask | None" = field(default=None, repr=False, compare=False)

    @property
    def location_of_collection(self) -> "Location | None":
        return self._source.location if self._source else None

    def detached(self) -> "Page":
        """A copy that can be pickled, with nothing that has been read."""
        page = object.__new__(Page)
        vars(page).update({name: vars(self)[name] for name in (*PAGE_FIELDS, "capture", "_response")})
        return page

    @property
    def noindex(self) -> bool:
        """Whether it asks, by a tag or a header, to be left out of search engines."""
        return self.capture is not None and self.capture.noindex

    @property
    def is_custom(self) -> bool:
        """Whether it answers a POST or the like, and so is not the page at its URL."""
        return is_custom(self.capture.url) if self.capture else self.method != "GET"

    @property
    def has_content(self) -> bool:
        """Whether its status is 200, or another that stands for the whole page."""
        return self.status in CONTENT_STATUSES

    @property
    def is_partial(self) -> bool:
        """Whether only a part of the body is stored."""
        if self.capture is None or self.capture.warc is None:
            return False
        if self.capture.outcome in FAILURES and self.capture.outcome not in (*WHOLE, *SHUT_OUT):
            return True
        return self.status == 206 and ranges.is_partial(self.head)

    @cached_property
    def headers(self) -> dict[str, str]:
        """The response's headers, by lower-case name."""
        return self.head.as_dict()

    @cached_property
    def body(self) -> bytes:
        """The decompressed body. For one too large for memory there is `stream`."""
        return b"".join(self.stream())

    def stream(self, *, partial: bool = False) -> "Iterator[bytes]":
        """The decompressed body in blocks. With `partial`, even if only a part of it is stored."""
        if not partial:
            self._refuse_a_part()
        source, capture = self._stored()
        whole = self._response or capture
        remaining = capture.size or 0
        with source.archive.record_at(Place(whole.warc or "", whole.start or 0)) as record:
            raw, payload = record.http_message()
            self.head = record.bare_head or Head(raw)  # This saves reading the record twice.
            if whole.body_warc:
                _read_to_the_end(payload)
                payload = source.archive.payload(whole)
            blocks = body.decode(self.head, payload)
            try:
                while remaining > 0 and (block := next(blocks, None)) is not None:
                    yield block[:remaining]
                    remaining -= len(block)
            except body.DecodeError:
                _read_to_the_end(payload)
                raise
            _read_to_the_end(payload)

    @cached_property
    def text(self) -> str:
        """The body, decoded as a browser would. Of a rendered page, the final DOM."""
        self._refuse_a_part()
        return text_of(self.document)

    @property
    def screenshot(self) -> bytes | None:
        """A PNG image, if the page was rendered with --screenshots."""
        return self._source.archive.screenshot(self.capture) if self._source and self.capture else None

    @cached_property
    def content(self) -> Content | None:
        """The main text, with headings and anchors. None if it is not a document with text."""
        from rorqual.read.text import content_of  # noqa: PLC0415

        if self.source or not self._may_have_text():
            return self.own_content
        return self._with_pages_behind_routes(content_of(self.document, self.repeats))

    @property
    def repeats(self) -> Lines:
        """The lines that most pages of its site have. A callback gets none, or its result would depend on its turn."""
        is_html = self.content_type in HTML_TYPES and self._may_have_text()
        return self._source.repeats().around(self.url) if self._source and is_html and not self._ask else Lines()

    def repeats_at(self, cursor: int) -> Lines:
        return self._source.repeats(cursor).around(self.url) if self._source else Lines()

    @cached_property
    def own_content(self) -> Content | None:
        """By this page alone. That is for indexes and comparisons, which must not depend on when they were made."""
        if self.source:
            return self.summary.content if self.summary else None
        from rorqual.read.text import content_of  # noqa: PLC0415

        if self.main:
            return self._with_pages_behind_routes(self.main.content())
        return content_of(self.document) if self._may_have_text() else None

    @cached_property
    def pictures(self) -> tuple[str, ...]:
        """The URLs of those in the main text."""
        return tuple(self.main.pictures()) if self.main else ()

    @property
    def outline(self) -> tuple[tuple[str, str], ...]:
        """The headings of an HTML page's main text, each with the fragment that leads to it."""
        from rorqual.read.text.outline import outline_of  # noqa: PLC0415

        return tuple(outline_of(self.main)) if self.main else ()

    @cached_property
    def main(self) -> "MainContent | None":
        """The main part of an HTML page, by this page alone. Indexes share it, so none may change it."""
        from rorqual.read.text import html_tree, main_content  # noqa: PLC0415

        tree = html_tree(self.document) if self._may_have_text() else None
        if tree and not vars(self)["description"]:  # Indexes want it too, and the tree is about to be pruned.
            self._description_in_body = self._description_in(tree)
        return main_content(self.document, tree=tree) if tree else None

    def _with_pages_behind_routes(self, content: Content | None) -> Content | None:
        if not (content and self._source and content.links_to_routes):
            return content
        anchors = anchors_to_pages(self._source.catalog, content.anchors)
        return dataclasses.replace(content, find_anchors=partial(tuple, anchors))

    @cached_property
    def markdown(self) -> str | None:
        """The main text as Markdown. None if it is not a document with text."""
        from rorqual.read.text import content_and_markdown, text_as_markdown  # noqa: PLC0415

        if self.source:
            return text_as_markdown(self.content.text) if self.content else None
        found = content_and_markdown(self.document, None, self.repeats) if self._may_have_text() else None
        return found[1] if found else None

    def json(self) -> Any:
        return json.loads(self.text)

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return to_pages(self._source.catalog, self.stored_links) if self._source else ()

    @cached_property
    def stored_links(self) -> tuple[Link, ...]:
        """As the page had them, with routes that may have turned out to be no pages."""
        return self._source.catalog.captures.links(self.capture.link_set) if self._source and self.capture else ()

    @cached_property
    def structured(self) -> dict[str, Any]:
        """Its "json-ld" and "microdata", each a list of dictionaries, and its "opengraph", which is one."""
        from rorqual.read.selecting.structured import data_in  # noqa: PLC0415

        return data_in(None if self.is_partial else self.tree)

    @cached_property
    def metadata(self) -> dict[str, str | None]:
        """The fields that come from the body. Unlike them, it raises for a damaged record."""
        return self.metadata_in(None)

    def metadata_in(self, tree: "Tree | None") -> dict[str, str | None]:
        """A whole tree of the page saves a parse."""
        if self.source:
            return self.summary.metadata if self.summary else {}
        if not self._may_have_metadata():
            return {}
        from rorqual.read.metadata import metadata_of  # noqa: PLC0415

        return metadata_of(self._passing_document(), tree)

    @cached_property
    def _description_in_body(self) -> str | None:
        """Search wants only this, which takes less work."""
        return self._description_in(None)

    def _description_in(self, tree: "Tree | None") -> str | None:
        if not (self.encoding and self._may_have_metadata()):
            return None
        from rorqual.read.metadata import description_of  # noqa: PLC0415

        return description_of(self._passing_document(), tree)

    def _read_field(self, name: str) -> str | None:
        try:
            is_alone = name == "description" and "metadata" not in vars(self)
            return self._description_in_body if is_alone else self.metadata.get(name)
        except StorageError:
            return None

    def _may_have_metadata(self) -> bool:
        is_other_text = self.encoding and self.content_type not in (*HTML_TYPES, None)
        return self.role == Role.PAGE and self.has_content and not is_other_text and self._may_have_text()

    def resolve(self, reference: str) -> str | None:
        """The absolute URL for a reference on this page, or None if it is not one that can be crawled.

        On a rendered page it keeps a hash route.
        """
        tree = self.tree
        url = resolve(reference, tree.base, tree.encoding) if tree else resolve(reference, self.url)
        return url + route_in(reference) if url and self.rendered and is_web(url) else url

    def follow(
        self,
        target: str | Element | Link | None,
        callback: "Callback | None" = None,
        *,
        context: Mapping[str, Any] | None = None,
        method: str | None = None,
        form: Fields | None = None,
        json: object = None,
        body: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Ask for a URL, or an element's `href` or `src`, whatever the scope. None does nothing.

        `callback`, by default `on_page`, gets the answer, with `context` as its `page.context`.
        """
        ask = self._asker()
        if isinstance(target, Element):
            target = target.get("href") or target.get("src")
        elif isinstance(target, Link):
            target = target.target
        elif not isinstance(target, str | None):
            raise UsageError(f"page.follow takes one URL or element, not a {type(target).__name__}; call it for each.")
        if target and (url := self.resolve(target)):
            spec = request_for(url_of(url), method, form, json, body, headers)
            route = route_in(target) if spec.method == "GET" and is_web(url) else ""
            ask(self, spec._replace(url=spec.url + route), callback, context)

    def submit(
        self,
        form: str | Element,
        fields: Mapping[str, object] | None = None,
        callback: "Callback | None" = None,
        *,
        context: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Send a form as a browser would, with `fields` filled in. `form` is an element or a CSS selector."""
        from rorqual.read.html.submission import fill_form  # noqa: PLC0415

        ask = self._asker()
        element = self.css_first(form) if isinstance(form, str) else form
        if not isinstance(element, Element) or self.tree is None:
            raise UsageError(f"There is no form {form!r} on {self.url}; give a form's element or its CSS selector.")
        spec = fill_form(element._node, self.tree, url_of(self.url), fields or {})
        ask(self, with_headers(spec, headers), callback, context)

    def _asker(self) -> Ask:
        if self._ask is None:
            raise UsageError("Only a page that a crawl or Collection.scrape hands to a callback can make requests.")
        return self._ask

    @cached_property
    def summary(self) -> "Summary | None":
        """Of a pulled page. Only the newest from each source is kept."""
        from rorqual.model.summary import Summary  # noqa: PLC0415

        line = self._source.catalog.claims.behind(self.capture) if self._source and self.capture else None
        summary = Summary.model_validate_json(line) if line else None
        return summary if summary and not summary.deleted and summary.digest == self.digest else None

    @cached_property
    def head(self) -> Head:
        source, capture = self._stored()
        return source.archive.head(capture)

    @cached_property
    def document(self) -> Document:
        return self._passing_document()

    def _passing_document(self) -> Document:
        """It is not kept, so a list of pages stays small when their fields are read."""
        if "document" in vars(self):
            return self.document
        source, capture = self._stored()
        whole = (self._response or capture)._replace(dom_back=capture.dom_back)  # The catalog may be closed by now.
        if (dom := source.archive.dom(whole)) is not None:
            return Document(url_of(self.url), dom, "text/html", "utf-8", is_rendered=True)
        start = body.first_bytes(self.stream(partial=True), MAX_READ_SIZE)
        return Document(url_of(self.url), start, capture.content_type, self.head.media_type()[1])

    @cached_property
    def tree(self) -> "Tree | None":
        from rorqual.read.html.tree import Tree  # noqa: PLC0415

        is_xml = (self.content_type or "").endswith("xml")
        return Tree(self.document) if self.warc and (is_xml or (self.encoding and is_html(self.document))) else None

    @cached_property
    def _dom(self) -> "Dom | None":
        from rorqual.read.selecting.dom import HtmlDom, xml_dom  # noqa: PLC0415

        if not self._may_have_text():
            return None
        return xml_dom(self.document) or (HtmlDom(self.tree) if self.tree else None)

    def _scope(self) -> "tuple[Dom | None, None]":
        return self._dom, None

    def _may_have_text(self) -> bool:
        return bool(self.warc and bytes_to_read(self.content_type, False)) and not self.is_partial

    def _refuse_a_part(self) -> None:
        if self.is_partial:
            cause = "its status is 206" if self.outcome in WHOLE else f"its outcome is {self.outcome}"
            raise StorageError(f"Only a part of {self.url} is stored, as {cause}; stream(partial=True) gives it.")

    def _stored(self) -> tuple[Source, Capture]:
        if self._source is None or self.capture is None or self.capture.warc is None:
            cause = f"it was pulled from {self.source}" if self.source else f"its outcome is {self.outcome}"
            raise StorageError(f"No response is stored for {self.url}; {cause}.")
        return self._source, self.capture


def _read_to_the_end(payload: "Iterator[bytes]") -> None:
    """A record's checksum comes last. Until then, damage looks like content."""
    for _ in payload:
        pass
