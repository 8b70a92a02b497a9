"""A document's main text."""

from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.response import is_html, text_of
from rorqual.read.text.page import MainContent


def content_of(document: Document) -> Content | None:
    if is_html(document):
        return MainContent(document).content()
    return Content(text_of(document)) if document.media_type == "text/plain" else None
