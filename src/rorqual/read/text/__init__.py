"""A document's main text, and the same as Markdown: of HTML, PDF, office documents, plain text, listings and news.

This is too slow for the crawl's loop, so it is for views. Of the other packages of `read`, it imports `files`,
`html` and `protocols`.

One parse can serve all who read an HTML page: `html_tree` makes the tree, and `main_content` comes last, as it prunes
it. So does each function here that is given a `tree`.
"""

import re
from collections.abc import Set

from rorqual.model.media import UNLABELLED
from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.files.kinds import is_office, is_pdf
from rorqual.read.html.tree import Tree
from rorqual.read.protocols import has_own_form
from rorqual.read.response import is_html
from rorqual.read.text.markdown import text_as_markdown
from rorqual.read.text.office import office_content, office_content_and_markdown
from rorqual.read.text.page import MainContent
from rorqual.read.text.pdf import pdf_content_and_markdown
from rorqual.read.text.plain import is_plain, plain_content, plain_markdown
from rorqual.read.text.protocols import protocol_content
from rorqual.read.text.sections import Section, sections_of_html, sections_of_markdown

__all__ = [
    "content_and_markdown",
    "content_of",
    "html_tree",
    "main_content",
    "sections_of",
    "text_as_markdown",
]

_FILE_LABEL = re.compile(r"pdf$|msword|ms-excel|ms-powerpoint|officedocument|opendocument|epub")


def html_tree(document: Document) -> Tree | None:
    """None unless the document is HTML, whatever its label says."""
    page = _as_html(document)
    return Tree(page) if page else None


def main_content(
    document: Document, select: str | None = None, repeats: Set[str] = frozenset(), tree: Tree | None = None
) -> MainContent | None:
    """None unless the document is HTML."""
    page = _as_html(document)
    return MainContent(page, select, repeats, tree=tree) if page else None


def content_of(document: Document, repeats: Set[str] = frozenset(), tree: Tree | None = None) -> Content | None:
    """None for a document that is not made of words, or cannot be read."""
    if has_own_form(document.url):
        return protocol_content(document)
    if is_pdf(document):
        found = pdf_content_and_markdown(document)
        return found[0] if found else None
    if is_office(document):
        return office_content(document)
    if main := main_content(document, None, repeats, tree):
        return main.content()
    return plain_content(document) if is_plain(document) else None


def content_and_markdown(
    document: Document, select: str | None = None, repeats: Set[str] = frozenset(), tree: Tree | None = None
) -> tuple[Content, str] | None:
    """`select` names the content of an HTML page; None if it matches nothing. Other documents are taken whole.

    The content of a page has no anchors here, as its links are in the Markdown.
    """
    if page := _as_html(document):
        main = MainContent(page, select, repeats, tree=tree, with_anchors=False)
        return (main.content(), main.markdown()) if main.parts else None
    if is_pdf(document) and not has_own_form(document.url):
        return pdf_content_and_markdown(document)
    if is_office(document):
        return office_content_and_markdown(document)
    content = content_of(document)
    if content is None:
        return None
    is_file = is_plain(document) and not has_own_form(document.url)
    return content, plain_markdown(document) if is_file else text_as_markdown(content.text)


def sections_of(
    document: Document, address: str, select: str | None = None, repeats: Set[str] = frozenset()
) -> list[Section]:
    """`address` is the document's URL, with its hash route if it has one."""
    if page := _as_html(document):
        return sections_of_html(MainContent(page, select, repeats, with_anchors=False), address)
    found = content_and_markdown(document)
    return sections_of_markdown(found[1], address) if found else []


def _as_html(document: Document) -> Document | None:
    """The document with its true type, if that is HTML. A login page may answer for a PDF, under the PDF's label."""
    kind = document.media_type or ""
    if is_pdf(document) or is_office(document) or has_own_form(document.url):
        return None
    if is_html(document):
        return document
    if kind in ("application/xml", "text/xml") and b"<html" in document.body[:1024]:
        return document._replace(media_type="application/xhtml+xml")
    unlabelled = document._replace(media_type=None)
    return unlabelled if (kind in UNLABELLED or _FILE_LABEL.search(kind)) and is_html(unlabelled) else None
