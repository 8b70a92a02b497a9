"""Which elements are the items of a page, and which the properties of each (HTML, "Microdata")."""

from collections import defaultdict
from functools import cached_property

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Attributes, Element

SELECTOR = "[itemscope],[itemprop],[itemprop-reverse]"
MAX_VISITS = 2_000_000  # `itemref` lets many items share one large subtree.

LINK_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}


class PageItems:
    def __init__(self, root: LexborNode, elements: list[Element]) -> None:
        """`elements` are in the page's order, and include all that match `SELECTOR`."""
        self.outermost = [(node, attrs) for node, attrs in elements if "itemscope" in attrs and "itemprop" not in attrs]
        self.strays: list[Element] = []  # Items that call themselves a property, with no item around them.
        self._root = root
        self._inside: dict[int, list[Element]] = defaultdict(list)
        self._visits = 0
        scopes = Nearest("itemscope")
        for node, attrs in elements:
            if _is_property(attrs) and (item := scopes.around(node.parent)) is not None:
                self._inside[item.mem_id].append((node, attrs))
            elif "itemscope" in attrs and "itemprop" in attrs:
                self.strays.append((node, attrs))

    def properties(self, item: LexborNode, attrs: Attributes) -> list[Element]:
        own = self._inside[item.mem_id]
        references = attrs.get("itemref")
        return own + self._referred(item, references, own) if references else own

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._root.css("[id]"))}

    def _referred(self, item: LexborNode, references: str, own: list[Element]) -> list[Element]:
        """The further properties that `itemref` gives an item."""
        pending = [self._by_id[name] for name in reversed(words(references)) if name in self._by_id]
        found = []
        seen = {item.mem_id, *(node.mem_id for node, _ in own)}
        while pending:
            node = pending.pop()
            self._visits += 1
            if self._visits > MAX_VISITS:
                raise ValueError(f"its microdata takes more than {MAX_VISITS:,} steps to read")
            if node.mem_id not in seen and node.is_element_node:
                seen.add(node.mem_id)
                attrs = node.attributes
                if _is_property(attrs):
                    found.append((node, attrs))
                if "itemscope" not in attrs:
                    pending += reversed(list(node.iter()))
        return found


class Nearest:
    """Finds the nearest element with an attribute, and looks at no ancestor twice."""

    def __init__(self, attribute: str) -> None:
        self._attribute = attribute
        self._known: dict[int, LexborNode | None] = {}

    def around(self, node: LexborNode | None) -> LexborNode | None:
        """The element itself, or an ancestor."""
        passed = []
        found = None
        while node is not None and node.is_element_node:
            if (identity := node.mem_id) in self._known:
                found = self._known[identity]
                break
            passed.append(identity)
            if self._attribute in node.attrs:
                found = node
                break
            node = node.parent
        for identity in passed:
            self._known[identity] = found
        return found


def _is_property(attrs: Attributes) -> bool:
    return "itemprop" in attrs or "itemprop-reverse" in attrs


def words(value: str | None) -> list[str]:
    words = (value or "").split()
    return words if len(words) < 2 else list(dict.fromkeys(words))
