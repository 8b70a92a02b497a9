"""The text of office documents and e-books, by way of HTML."""

import logging
from dataclasses import replace

from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.files.reader import read_file
from rorqual.read.html.tree import MAX_TREE_TEXT
from rorqual.read.text.markdown import markdown_of_html
from rorqual.read.text.page import MainContent
from rorqual.read.text.titles import real_title

log = logging.getLogger(__name__)


def office_content(document: Document) -> Content | None:
    """None if the file is damaged, needs a password or is past a limit."""
    main = _whole(document)
    return _content(main) if main else None


def office_content_and_markdown(document: Document) -> tuple[Content, str] | None:
    main = _whole(document)
    if main is None:
        return None
    markdown = markdown_of_html(main.tree, main.parts)
    return _content(main), markdown


def _whole(document: Document) -> MainContent | None:
    """A file has no menus, so all of it is content."""
    parts, refusal = read_file(document, "text", MAX_TREE_TEXT)
    if refusal:
        log.warning("%s has no text, as %s.", document.url, refusal.reason)
    if not parts:
        return None
    page = document._replace(body=parts[0].encode(errors="replace"), media_type="text/html", charset="utf-8")
    return MainContent(page, "body")


def _content(main: MainContent) -> Content:
    content = main.content()
    return replace(content, title=real_title(content.title) or real_title(next(iter(content.headings), None)))
