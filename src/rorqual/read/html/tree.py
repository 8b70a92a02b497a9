"""A page as a tree, for CSS selectors and text. The crawl itself builds none."""

import html
import re
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.policy.urls import resolve
from rorqual.read.document import Document
from rorqual.read.html.form_owners import controls_by_form
from rorqual.read.html.links import html_text
from rorqual.read.html.nesting import limit_nesting
from rorqual.read.html.tokenizer import ATTRIBUTES, SPACE, TAG_NAME
from rorqual.read.references import one_line

MAX_TREE_TEXT = 8_000_000  # A tree takes up to thirty times its text's size.

_UNSEEN = {"script", "style", "template"}
INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"),
    *("label", "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}
_EMPTY_OR_CDATA = re.compile(
    rf"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(?!br\b)({TAG_NAME}){ATTRIBUTES}([{SPACE}]*+/>)?", re.DOTALL | re.ASCII
)


Attributes = dict[str, str | None]  # One that is written without a value has None.
Element = tuple[LexborNode, Attributes]


def attributes_of(element: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in element.attributes.items()}


def readable_text(element: LexborNode) -> str:
    """An element's text, with a space wherever a line or a block would break it."""
    return " ".join(_text(element, " ").split())


def readable_lines(element: LexborNode) -> list[str]:
    """The same text, with each block on a line of its own."""
    return [" ".join(words) for block in _text(element, "\0").split("\0") if (words := block.split())]


def _text(element: LexborNode, gap: str) -> str:
    parts: list[str] = []
    pending: list[LexborNode | None] = [element]  # None marks the end of a block.
    while pending:
        node = pending.pop()
        if node is None or node.is_text_node:
            parts.append(gap if node is None else node.text_content or "")
        elif node.is_element_node and (node is element or node.tag not in _UNSEEN):
            edge = [] if node.tag in INLINE else [None]
            pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]
    return "".join(parts)


def _as_html(match: re.Match[str]) -> str:
    """An HTML parser would take `<script/>` to hold the rest of the page, and CDATA for a comment."""
    if match[1] is not None:
        return html.escape(match[1], quote=False)
    return f"{match[0][:-2]}></{match[2]}>" if match[3] else match[0]


class Tree:
    def __init__(self, document: Document) -> None:
        text, self.encoding = html_text(document)
        text = text[:MAX_TREE_TEXT]
        self.size = len(text)
        if document.media_type == "application/xhtml+xml":
            text = _EMPTY_OR_CDATA.sub(_as_html, text)
        self._source = limit_nesting(text)
        self.root = LexborHTMLParser(self._source, options=LexborDocumentOptions.WO_EVENTS)
        declared = next((each for each in self.root.tags("base") if "href" in each.attrs), None)
        base = resolve(declared.attrs.get("href") or "", document.url, self.encoding) if declared else None
        self.base = base or document.url
        self._document = document

    @cached_property
    def form_controls(self) -> dict[int, list[LexborNode]]:
        """The controls of each form, by the form's `mem_id`."""
        return controls_by_form(self.root, self._source)

    @cached_property
    def labels(self) -> dict[str, LexborNode]:
        """The first `label` that is for each id."""
        return {name: label for label in reversed(self.root.css("label[for]")) if (name := label.attrs.get("for"))}

    def anchor_texts(self) -> Iterator[tuple[str, str]]:
        """The target and the text of each anchor that has one. An image's `alt` stands in for text."""
        linker = self._document.linker(self.encoding, self.base)
        for anchor in self.root.css("a[href], area[href]"):
            link = linker.link_for(anchor.attrs.get("href") or "")
            text = one_line(readable_text(anchor), 500)
            if not text and (described := anchor.css_first("[alt]")):
                text = one_line(described.attrs.get("alt"), 500)
            if link and text:
                yield link.target, text

    def own_text(self) -> str:
        """The body's words, without menus and footers unless there is nothing else. This prunes the tree."""
        texts = []
        for names in (["script", "style", "template"], ["nav", "footer", "aside"]):
            self.root.strip_tags(names, recursive=True)
            texts.append(self.root.body.text(separator=" ") if self.root.body else "")
        return texts[1] if texts[1].strip() else texts[0]
