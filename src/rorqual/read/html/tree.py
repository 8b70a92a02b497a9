"""A page as a tree, for CSS selectors and text. The crawl itself builds none."""

import html
import re
from collections.abc import Container
from functools import cached_property

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.model.machine import keep_freed_memory
from rorqual.model.regex import lazy_regex
from rorqual.policy.urls import resolve
from rorqual.read.document import Document
from rorqual.read.html.form_owners import controls_by_form
from rorqual.read.html.links import html_text
from rorqual.read.html.nesting import limit_nesting
from rorqual.read.html.shadow import flatten
from rorqual.read.html.tokenizer import ATTRIBUTES, SPACE, TAG_NAME

MAX_TREE_TEXT = 8_000_000  # A tree takes up to thirty times its text's size.

_UNSEEN = {"script", "style", "template"}
_SOURCES = {"script", "style"}
_PREFORMATTED = {"pre", "textarea", "listing", "plaintext", "xmp"}
INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"),
    *("label", "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}
_EMPTY_OR_CDATA = lazy_regex(
    rf"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(?!br\b)({TAG_NAME}){ATTRIBUTES}([{SPACE}]*+/>)?", re.DOTALL | re.ASCII
)


keep_freed_memory()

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


def spaced_text(element: LexborNode, *, is_in_pre: bool = False) -> str:
    """As `readable_text`, but preformatted text keeps its white space, on lines of its own."""
    tag = element.tag
    if tag in _SOURCES:
        return element.text()
    if is_in_pre or tag in _PREFORMATTED:
        return _preformatted(element)
    child = element.first_child
    if child and child.is_text_node and not child.next:  # Most values that are scraped are such leaves.
        return " ".join(child.text().split())
    passages = _text(element, " ", _PREFORMATTED).split("\0")
    passages[::2] = [" ".join(each.split()) for each in passages[::2]]
    lines = list(filter(None, passages))
    return "\n".join([each.removesuffix("\n") for each in lines[:-1]] + lines[-1:])


def _text(element: LexborNode, gap: str, preformatted: Container[str | None] = ()) -> str:
    """The text of a `preformatted` element is between two NULs, which no tree has."""
    parts = []
    pending = [(element.iter(include_text=True), "")]  # The rest of each open element, and what ends it.
    while pending:
        for node in pending[-1][0]:
            if node.is_text_node:
                parts.append(node.text_content or "")
            elif (tag := node.tag) in preformatted:
                parts.append(f"\0{_preformatted(node)}\0")
            elif node.is_element_node and tag not in _UNSEEN:
                edge = "" if tag in INLINE else gap
                parts.append(edge)
                pending.append((node.iter(include_text=True), edge))
                break
        else:
            parts.append(pending.pop()[1])
    return "".join(parts)


def _preformatted(element: LexborNode) -> str:
    """Some highlighters end each line with a `br`, or put it into a block, where others write a line break."""
    parts: list[str] = []
    pending: list[LexborNode | None] = [element]  # None is the edge of a block.
    while pending:
        node = pending.pop()
        if node is None:
            if parts and not parts[-1].endswith("\n"):
                parts.append("\n")
        elif node.is_text_node or node.tag == "br":
            parts.append(node.text_content or "\n")
        elif node.tag not in _UNSEEN:
            edge = [None] if node is not element and node.tag in ("div", "p", "li", "tr") else []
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
        self._parse(text)
        if any("shadowrootmode" in each.attributes for each in self.root.tags("template")):
            self._parse(flatten(text))
        declared = next((each for each in self.root.tags("base") if "href" in each.attrs), None)
        base = resolve(declared.attrs.get("href") or "", document.url, self.encoding) if declared else None
        self.base = base or document.url
        self.document = document

    def _parse(self, text: str) -> None:
        self.source = limit_nesting(text)
        self.root = LexborHTMLParser(self.source, options=LexborDocumentOptions.WO_EVENTS)

    @cached_property
    def tag_count(self) -> int:
        """At least the number of its tags."""
        return self.source.count("<")

    @cached_property
    def form_controls(self) -> dict[int, list[LexborNode]]:
        """The controls of each form, by the form's `mem_id`."""
        return controls_by_form(self.root, self.source)

    @cached_property
    def labels(self) -> dict[str, str]:
        """The text of the first `label` that is for each id."""
        found = reversed(self.root.css("label[for]"))
        return {name: readable_text(label) for label in found if (name := label.attrs.get("for"))}

    @cached_property
    def disabled_by_fieldsets(self) -> set[int]:
        """The `mem_id` of each element in a disabled fieldset, outside its first legend."""
        parts = self.root.css("fieldset[disabled] > :not(legend:first-of-type)")
        return {node.mem_id for part in parts for node in part.traverse()}

    def own_text(self) -> str:
        """The body's words, without menus and footers unless there is nothing else. This prunes the tree."""
        texts = []
        for names in (["script", "style", "template"], ["nav", "footer", "aside"]):
            self.root.strip_tags(names, recursive=True)
            texts.append(self.root.body.text(separator=" ") if self.root.body else "")
        return texts[1] if texts[1].strip() else texts[0]
