"""The text of FTP listings, gopher menus, and news."""

from functools import partial

from rorqual.model.records import Content
from rorqual.policy.schemes import is_index
from rorqual.read.document import Document
from rorqual.read.protocols import article, listing_of
from rorqual.read.references import one_line
from rorqual.read.text.page import MainContent


def protocol_content(document: Document) -> Content:
    return _listing_content(document) if is_index(document.url) else _article_content(document)


def _listing_content(document: Document) -> Content:
    listing = listing_of(document)
    linker = document.linker()
    texts = []
    anchors: list[tuple[str, str]] = []
    for text, target in listing.lines:
        if not text:
            continue
        texts.append(text)
        if target and len(anchors) < document.settings.max_links and (link := linker.link_for(target)):
            anchors.append((link.target, text))
    return Content("\n".join(texts), one_line(listing.title), (), partial(tuple, anchors))


def _article_content(document: Document) -> Content:
    subject, parts = article.subject_and_texts(document.body)
    texts = [_text_of_html(text) if is_html else text.strip() for text, is_html in parts]
    return Content("\n".join(filter(None, texts)), subject)


def _text_of_html(html: str) -> str:
    return MainContent(Document("http://article.invalid/", html.encode(), "text/html", "utf-8")).content().text
