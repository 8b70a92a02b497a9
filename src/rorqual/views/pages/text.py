"""Pages' main text and Markdown, for exports."""

from typing import Any, NamedTuple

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
        from rorqual.read.text.page import check

        check(select)


def extract(page: Page, select: str | None = None) -> Extract | None:
    """None if the page has no text, is not whole, or is HTML in which `select` matches nothing."""
    from rorqual.read.text import content_and_markdown

    if page.is_partial:
        return None
    if page.warc:
        found = content_and_markdown(page.document, select) if bytes_to_read(page.content_type, False) else None
    else:
        found = page.content and (page.content, page.markdown or "")
    return Extract(page.title or found[0].title, found[0].text, found[1]) if found else None


def row_with_text(page: Page, select: str | None, losses: Losses) -> dict[str, Any]:
    found = None
    with losses.noting(page.url):
        found = extract(page, select)
    return page.as_dict() | (found._asdict() if found else dict.fromkeys(TEXT_FIELDS))
