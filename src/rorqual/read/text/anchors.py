"""The texts of a page's links."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from selectolax.lexbor import LexborNode

from rorqual.model.records import Anchors
from rorqual.model.request_key import is_route
from rorqual.policy.urls import without_fragment
from rorqual.read.html.tree import MAX_TREE_TEXT, Tree

_MAX_LABEL = 500  # Characters.
_MOST_WRAPPERS = 30  # Elements in a link before its picture.
_WITH_BLOCKS = "a:has(div, p, br, li, td, h1, h2, h3, h4, h5, h6, figcaption, header, footer, button, svg)"


class WrittenAnchors:
    """It keeps neither the tree nor the body, so a `Content` stays small."""

    def __init__(self, body: LexborNode, tree: Tree) -> None:
        self._written = list(_written(body))
        self._document = tree.document._replace(body=b"")
        self._encoding = tree.encoding
        self._base = tree.base
        self.has_routes = is_route(" ".join(map(itemgetter(0), self._written)))

    def resolved(self) -> Anchors:
        linker = self._document.linker(self._encoding, self._base)
        found: dict[tuple[str, str], None] = {}
        for href, spaced in dict.fromkeys(self._written):
            text = " ".join(spaced.split())
            target = without_fragment(href) if "#" in href and not is_route(href) else href
            if text and target and (link := linker.remembered_link(target)):
                found[link.target, text[:_MAX_LABEL]] = None
        return tuple(found)


def anchors_of(tree: Tree) -> Anchors:
    """For a caller that wants nothing else of the page. This prunes the tree."""
    tree.root.strip_tags(["script", "style"])
    return WrittenAnchors(tree.root.body, tree).resolved() if tree.root.body else ()


def _alt_text(anchor: LexborNode) -> str:
    """Its picture's. Failing that, some pages put one on the link or on an element that stands for a picture."""
    other = ""
    for node in islice(anchor.traverse(), _MOST_WRAPPERS):
        alt = node.attributes.get("alt") or ""
        if node.tag in ("img", "area"):
            return alt or other
        other = other or alt
    return other


def _written(body: LexborNode) -> Iterator[tuple[str, str]]:
    with_blocks = {node.mem_id for node in body.css(_WITH_BLOCKS)}
    allowance = 2 * MAX_TREE_TEXT  # Links may nest so that the same text comes again and again.
    for anchor in body.css("a[href], area[href]"):
        text = anchor.text(separator=" ") if anchor.mem_id in with_blocks else anchor.text_lexbor()
        if not text or text.isspace():
            text = _alt_text(anchor)
        allowance -= len(text)
        if allowance < 0:
            return
        get = anchor.attrs.get  # In SVG, the selector matches `xlink:href` too.
        yield get("href") or get("xlink:href") or "", text[:4000]
