"""A page's words, cut where its links begin and end, for a focused crawl."""

from typing import NamedTuple

from rorqual.read.document import Document
from rorqual.read.html.tree import Tree, readable_text
from rorqual.read.response import is_html, text_of

_MOST_READ = 2_000_000  # Bytes. That is enough to tell what a page is about.


class Wording(NamedTuple):
    """A page's text in reading order. A passage that is a link's text comes with the link's target."""

    title: str
    passages: list[tuple[str, str | None]]


def wording_of(document: Document) -> Wording | None:
    """None for what is neither HTML nor plain text."""
    document = document._replace(body=document.body[:_MOST_READ])
    if not is_html(document):
        return Wording("", [(text_of(document), None)]) if document.media_type == "text/plain" else None
    tree = Tree(document)
    linker = document.linker(tree.encoding, tree.base)
    title = tree.root.css_first("title")
    passages: list[tuple[str, str | None]] = []
    pending = [tree.root.body] if tree.root.body else []
    while pending:
        node = pending.pop()
        if node.is_text_node:
            if (text := node.text_content) and not text.isspace():
                passages.append((text, None))
        elif node.tag in ("a", "area") and (link := linker.link_for(node.attrs.get("href") or "")):
            described = node.css_first("[alt]")
            labels = readable_text(node), node.attrs.get("title"), described and described.attrs.get("alt")
            passages.append((" ".join(dict.fromkeys(label for label in labels if label)), link.target))
        elif node.is_element_node and node.tag not in ("script", "style", "template"):
            pending += reversed(list(node.iter(include_text=True)))
    return Wording(title.text() if title else "", passages)
