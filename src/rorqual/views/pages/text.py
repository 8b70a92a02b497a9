"""A page's main text and Markdown for exports, and its lines for a diff."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.read import body
from rorqual.read.response import bytes_to_read
from rorqual.views.pages.in_bulk import read_all
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.page import Page

TEXT_FIELDS = ("text", "markdown")


class Extract(NamedTuple):
    title: str | None
    text: str
    markdown: str


def check_selector(select: str | None) -> None:
    """A wrong one is refused before anything is written."""
    if select is not None:
        from rorqual.read.text.page import check  # noqa: PLC0415

        check(select)


def extract(page: Page, select: str | None = None) -> Extract | None:
    """None if the page has no text, is not whole, or is HTML in which `select` matches nothing.

    The same parse gives the page its `metadata`, which every export of text has too.
    """
    from rorqual.read.text import content_and_markdown, html_tree  # noqa: PLC0415

    if page.is_partial:
        return None
    if page.warc:
        if not bytes_to_read(page.content_type, False):
            return None
        if tree := html_tree(page.document):
            page.metadata = page.metadata_in(tree)
        found = content_and_markdown(page.document, select, frozenset() if select else page.repeats, tree)
    else:
        found = (page.content, page.markdown or "") if page.content else None
    if not found:
        return None
    content, markdown = found
    return Extract(page.title or content.title, content.text, markdown)


def rows_of(pages: Iterable[Page], losses: Losses, *, text: bool, select: str | None) -> Iterator[dict[str, Any]]:
    """A page that cannot be read has the fields that are in the catalog."""
    for page, found in read_all(pages, partial(_row_of, text=text, select=select)):
        if found:
            yield found.value
        else:
            losses.add(page.url)
            yield page.detached().as_dict() | dict.fromkeys(TEXT_FIELDS if text else ())


def _row_of(page: Page, *, text: bool, select: str | None) -> dict[str, Any]:
    found = extract(page, select) if text else None
    _ = page.metadata  # The fields themselves would hide damage.
    return page.as_dict() | (found._asdict() if found else dict.fromkeys(TEXT_FIELDS if text else ()))


def lines_of(page: Page, *, exact: bool) -> list[str]:
    """What a diff compares: the lines that a reader sees, or with `exact` the source's. Without text, a remark."""
    from rorqual.read.html.tree import readable_lines  # noqa: PLC0415

    if page.location:
        return [f"(a redirect, with status {page.status})"]
    if page.source:
        return [f"(pulled from {page.source}, {page.digest})"]
    kind = page.content_type or ""
    is_text = kind in HTML_TYPES or kind.startswith("text/") or kind.endswith(("xml", "json", "script"))
    if not (page.encoding or is_text):
        return [f"({kind or 'not text'}, {page.size} bytes, {page.digest})"]
    root = page.tree.root.root if kind in HTML_TYPES and not exact and page.tree else None
    return readable_lines(root) if root else page.text.splitlines()


def beginning_of(page: Page, size: int) -> str:
    """So many bytes of a body that may be of any size, read as UTF-8."""
    return body.measure(page.stream(), keep=size, limit=size).start.decode(errors="replace")
