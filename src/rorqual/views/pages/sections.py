"""A page's main content as sections, each with its headings, its URL and its Markdown."""

from collections.abc import Set

from rorqual.read.response import bytes_to_read
from rorqual.read.text import sections_of
from rorqual.read.text.sections import Section, sections_of_markdown
from rorqual.views.pages.page import Page


def sections_of_page(page: Page, select: str | None = None, repeats: Set[str] = frozenset()) -> list[Section]:
    """Empty if the page has no text, is not whole, or is HTML in which `select` matches nothing."""
    if page.is_partial:
        return []
    if not page.warc:
        return sections_of_markdown(page.markdown or "", page.url)
    return sections_of(page.document, page.url, select, repeats) if bytes_to_read(page.content_type, False) else []
