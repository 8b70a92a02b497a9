"""A page's main text and Markdown for exports, and its lines for a diff."""

from typing import Any, NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.read import body
from rorqual.read.response import bytes_to_read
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
    """None if the page has no text, is not whole, or is HTML in which `select` matches nothing."""
    from rorqual.read.text import content_and_markdown  # noqa: PLC0415

    if page.is_partial:
        return None
    if page.warc:
        if not bytes_to_read(page.content_type, False):
            return None
        found = content_and_markdown(page.document, select, frozenset() if select else page.repeats)
    else:
        found = (page.content, page.markdown or "") if page.content else None
    if not found:
        return None
    content, markdown = found
    return Extract(page.title or content.title, content.text, markdown)


def row_of(page: Page, losses: Losses) -> dict[str, Any]:
    with losses.noting(page.url):
        _ = page.metadata  # The fields themselves would hide damage.
    return page.as_dict()


def row_with_text(page: Page, select: str | None, losses: Losses) -> dict[str, Any]:
    found = None
    with losses.noting(page.url):
        found = extract(page, select)
    return row_of(page, losses) | (found._asdict() if found else dict.fromkeys(TEXT_FIELDS))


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
