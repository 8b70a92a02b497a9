"""A document to select from. CSS runs on lexbor's tree and XPath on lxml's, and each is made only if it is needed."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from lxml import etree
from selectolax.lexbor import LexborNode, SelectolaxError

from rorqual.model.errors import UsageError
from rorqual.read import xml
from rorqual.read.document import Document
from rorqual.read.html.form_owners import around
from rorqual.read.html.tree import Tree, attributes_of, spaced_text
from rorqual.read.selecting import copies, simple_paths, tables, xpath
from rorqual.read.selecting.copies import Twins

_FEED_OR_SITEMAP = re.compile(
    rb"(?>\xef\xbb\xbf|\s++|<\?[^>]*+>|<!--.*?-->)*+<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]", re.DOTALL
)


class Dom:
    """`within` is an element, or None for the whole document."""

    root: LexborNode
    lxml_root: etree._Element
    is_html: bool

    def css(self, within: LexborNode | None, selector: str) -> list[LexborNode]:
        try:
            found = (within or self.root).css(selector)
        except (SelectolaxError, TypeError, UnicodeError):
            raise _not_css(selector) from None
        if len(found) > 1:
            found = list(dict.fromkeys(found))  # An element is found once for each selector of a list.
        return found[1:] if within and found and found[0].mem_id == within.mem_id else found

    def css_first(self, within: LexborNode | None, selector: str) -> LexborNode | None:
        try:
            found = (within or self.root).css_first(selector)
        except (SelectolaxError, TypeError, UnicodeError):
            raise _not_css(selector) from None
        if within and found and found.mem_id == within.mem_id:
            return next(iter(self.css(within, selector)), None)
        return found

    def xpath(
        self,
        within: LexborNode | None,
        expression: str,
        namespaces: Mapping[str, str] | None,
        variables: Mapping[str, object],
    ) -> list[Any]:
        """Nodes, strings, or a single number or truth value."""
        context = self._twins.element_for(within) if within else self.lxml_root
        found = xpath.evaluate(expression, context, namespaces or {}, variables, is_html=self.is_html)
        return [self._twins.node_for(each) if isinstance(each, etree._Element) else each for each in found]

    def tables(self, within: LexborNode | None) -> list[list[dict[str, str]]]:
        return tables.tables_in(within or self.root)

    def text(self, node: LexborNode) -> str:
        return spaced_text(node, is_in_pre=self._has_pre and around(node, "pre") is not None)

    def tag(self, node: LexborNode) -> str:
        return node.tag or ""

    def attributes(self, node: LexborNode) -> dict[str, str]:
        return attributes_of(node)

    def markup(self, node: LexborNode) -> str:
        return node.html or ""

    @cached_property
    def _has_pre(self) -> bool:
        return self.root.css_first("pre") is not None

    @cached_property
    def _twins(self) -> Twins:
        return Twins(self.root, self.lxml_root)


class HtmlDom(Dom):
    is_html = True

    def __init__(self, tree: Tree) -> None:
        root = tree.root.root
        assert root is not None
        self.root = root
        self._tree = tree

    @cached_property
    def lxml_root(self) -> etree._Element:  # type: ignore[override]
        return copies.lxml_copy(self.root)

    def xpath(
        self,
        within: LexborNode | None,
        expression: str,
        namespaces: Mapping[str, str] | None,
        variables: Mapping[str, object],
    ) -> list[Any]:
        found = simple_paths.select(self._tree, within or self.root, expression)
        return super().xpath(within, expression, namespaces, variables) if found is None else found


class XmlDom(Dom):
    """Its copy for CSS has names in lower case, so they are read from the original."""

    is_html = False

    def __init__(self, root: etree._Element) -> None:
        self.lxml_root = root

    @cached_property
    def root(self) -> LexborNode:  # type: ignore[override]
        return copies.lexbor_copy(self.lxml_root)

    def tag(self, node: LexborNode) -> str:
        return copies.written_name(self._twins.element_for(node))

    def attributes(self, node: LexborNode) -> dict[str, str]:
        return copies.written_attributes(self._twins.element_for(node))

    def markup(self, node: LexborNode) -> str:
        return etree.tostring(self._twins.element_for(node), encoding="unicode", with_tail=False)


def _not_css(selector: object) -> UsageError:
    hint = ""
    if str(selector).startswith(("/", "./", "(")):
        hint = "; if it is XPath, use xpath()"
    elif "::" in str(selector):
        hint = "; select the element, then use .text or ['href']"
    return UsageError(f"{selector!r} is not a CSS selector{hint}.")


def xml_dom(document: Document) -> XmlDom | None:
    """None unless it is XML other than XHTML. Feeds and sitemaps are often sent under a wrong type."""
    is_labelled = (document.media_type or "").endswith("xml")
    if not is_labelled and not _FEED_OR_SITEMAP.match(document.body, 0, 2048):
        return None
    text = xml.decode(document.body, document.charset)[0]
    if document.media_type == "application/xhtml+xml" or xml.root_name(text) == "html":
        return None
    root = xml.parsed(text)
    return None if root is None else XmlDom(root)
