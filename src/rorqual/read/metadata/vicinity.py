"""Whether an element speaks of its page, or of a comment, a picture or another page."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, filterfalse

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Tree
from rorqual.read.metadata.identity import PageIdentity

_MOST_HEADINGS = 200
_MOST_TEXT = 10_000
_COST_OF_A_NODE = 25
_NAMING = {"class", "id", "itemprop", "property", "rel"}
_ASIDES = {"aside", "nav", "blockquote", "figure", "form", "template", "dialog"}
_ASIDE_NAME = re.compile(
    r"(?<![a-z])(?<!has-)(?<!with-)(?<!no-)(?<!tag-)(?<!category-)"
    r"(?:comment(?!ary)|kommentar|repl(?:y|ies)|related|recommend|sidebar|teaser|popular|trending|recent|latest|newsletter"
    r"|caption|credit|testimonial|reviews|h-cite|cookie|masthead|topbar|top-bar)"
)
_ASIDE_TYPE = re.compile(r"(?:comments?|answer|review|imageobject|videoobject|listitem)\b")
_PARTY_TYPE = re.compile(r"(?:Person|Organization|Business|Brand)\b")


class Vicinity:
    def __init__(self, tree: Tree, page: PageIdentity) -> None:
        self._page = page
        self._tree = tree
        self._places: dict[int, int | None] = {}

    @cached_property
    def headline(self) -> LexborNode | None:
        """A logo is often an `h1` too, and leads to the home page."""
        named = [each for each in self._headings if self._page.is_named(each.text())]
        named.sort(key=lambda each: (each.tag != "h1", -len(each.text(strip=True))))
        others = (each for each in self._headings if each.tag == "h1" and each.text(strip=True))
        return next(filterfalse(self._leads_away, chain(named, others)), None)

    def distance(self, node: LexborNode) -> int | None:
        """The levels from the headline up to the element that holds both. None if it speaks of something else."""
        passed = []
        distance: int | None = 0
        for each in _upwards(node.parent):
            if (known := self._around_headline.get(each.mem_id)) is not None:
                distance = known
                break
            if each.mem_id in self._places:
                distance = self._places[each.mem_id]
                break
            passed.append(each.mem_id)
            if each.tag == "body":
                break
            if self._is_aside(each):
                distance = None
                break
        self._places |= dict.fromkeys(passed, distance)
        return None if node.is_element_node and _ASIDE_NAME.search(names_of(node)) else distance

    @cached_property
    def _headings(self) -> list[LexborNode]:
        return list(filter(is_small, self._tree.root.css("h1, h2, h3, h4")[:_MOST_HEADINGS]))

    @cached_property
    def _around_headline(self) -> dict[int, int]:
        return {each.mem_id: level for level, each in enumerate(_upwards(self.headline))}

    @cached_property
    def _first_headings(self) -> dict[int, LexborNode]:
        found: dict[int, LexborNode] = {}
        for heading in self._headings:
            for each in _upwards(heading):
                if found.setdefault(each.mem_id, heading) is not heading:
                    break
        return found

    def _is_aside(self, node: LexborNode) -> bool:
        get = node.attributes.get
        kind = get("itemtype") or get("typeof") or ""
        if node.tag in _ASIDES or _ASIDE_NAME.search(names_of(node)) or _ASIDE_TYPE.search(kind.lower()):
            return True
        heading = self._first_headings.get(node.mem_id)
        return heading is not None and self._leads_away(heading)

    def _leads_away(self, heading: LexborNode) -> bool:
        """As that of a teaser does."""
        parent = heading.parent
        link = parent if parent and parent.tag == "a" else heading.css_first("a[href]")
        if link is None or not is_small(link) or 2 * len(link.text(strip=True)) < len(heading.text(strip=True)):
            return False
        address = link.attributes.get("href") or "#"
        is_permalink = "bookmark" in names_of(link) and self._page.is_named(link.text())
        return not (is_permalink or self._page.is_at(address) or "author" in f"{names_of(link)} {address}")


def is_small(node: LexborNode) -> bool:
    """Only such an element's text is read. Large ones inside each other would take quadratic time."""
    room = _MOST_TEXT
    for each in node.traverse(include_text=True):
        room -= _COST_OF_A_NODE + len(each.text_content or "")
        if room < 0:
            return False
    return True


def is_of_a_party(node: LexborNode) -> bool:
    """Whether a property is that of an author, a publisher or the site."""
    kinds = (each.attributes.get("itemtype") or each.attributes.get("typeof") for each in _upwards(node.parent))
    return bool(_PARTY_TYPE.search(next(filter(None, kinds), "")))


def names_of(node: LexborNode) -> str:
    return " ".join([value for name, value in node.attributes.items() if value and name in _NAMING]).lower()


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent
