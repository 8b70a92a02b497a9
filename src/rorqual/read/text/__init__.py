"""A document's main text."""

from rorqual.model.records import Content
from rorqual.read import protocols
from rorqual.read.document import Document
from rorqual.read.response import is_html, text_of
from rorqual.read.tree import Tree, readable_text


def content_of(document: Document) -> Content | None:
    if protocols.has_own_form(document.url):
        return protocols.content(document)
    if is_html(document):
        tree = Tree(document)
        anchors = tuple(tree.anchor_texts())
        headings = tuple(map(readable_text, tree.root.css("h1, h2, h3, h4, h5, h6")))
        return Content(tree.own_text(), None, headings, anchors)
    return Content(text_of(document)) if document.media_type == "text/plain" else None
