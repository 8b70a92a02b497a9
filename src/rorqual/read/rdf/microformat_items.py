"""A page's microformats as mf2py parses them. Most blogs have some, and left to itself it takes 200 ms a page."""

import re
from typing import Any, Self

import mf2py
from bs4 import BeautifulSoup, Tag
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

# It may match more than the roots of items, but no fewer.
_ROOT = re.compile(r"(?<!\S)(?:h-|adr|geo|vcard|vevent|hentry|hfeed|hproduct|hrecipe|hresume|hreview)")


class _UncopiedTag(Tag):
    """For each rule of a classic microformat, mf2py copies every element that has no `original`, with all inside it.

    The copy keeps its added classes out of a property's HTML, of which we take only the text.
    """

    @property
    def original(self) -> Self:
        return self


def items_in(text: str, base: str) -> list[dict[str, Any]]:
    soup = BeautifulSoup(_without_the_rest(text), "html5lib", element_classes={Tag: _UncopiedTag})
    return list(mf2py.parse(doc=soup, url=base)["items"])


def _without_the_rest(text: str) -> str:
    """The page with only its items, the elements around them, and its base. html5lib is far slower than lexbor."""
    tree = LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    roots = [
        node for node in tree.css("base, [class]") if node.tag == "base" or _ROOT.search(node.attrs["class"] or "")
    ]
    whole = {node.mem_id for node in roots}
    around = set()
    for root in roots:
        node = root.parent
        while node is not None and node.mem_id not in around:
            around.add(node.mem_id)
            node = node.parent
    pending = [tree.root] if tree.root and tree.root.mem_id not in whole else []
    while pending:
        for child in list(pending.pop().iter(include_text=True)):
            if child.mem_id in whole:
                continue
            if child.mem_id in around:
                pending.append(child)
            else:
                child.decompose(recursive=False)
    return tree.html or ""
