"""Selecting from a page, and the elements that it finds."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from rorqual.read.selecting.dom import Dom


class Selectable:
    """What pages and elements have in common. A page has no elements unless it is HTML or XML, and whole."""

    __slots__ = ()

    def _scope(self) -> "tuple[Dom | None, LexborNode | None]":
        """The document, and the element to look in unless it is the whole."""
        raise NotImplementedError

    def css(self, selector: str) -> "list[Element]":
        dom, within = self._scope()
        return [Element(node, dom) for node in dom.css(within, selector)] if dom else []

    def css_first(self, selector: str) -> "Element | None":
        dom, within = self._scope()
        return Element(node, dom) if dom and (node := dom.css_first(within, selector)) else None

    def xpath(self, expression: str, /, namespaces: Mapping[str, str] | None = None, **variables: object) -> list[Any]:
        """Elements, or strings for text and attributes. A number, string or truth value is a list of one."""
        dom, within = self._scope()
        if dom is None:
            return []
        found = dom.xpath(within, expression, namespaces, variables)
        return [each if isinstance(each, (str, int, float)) else Element(each, dom) for each in found]

    def xpath_first(self, expression: str, /, namespaces: Mapping[str, str] | None = None, **variables: object) -> Any:
        found = self.xpath(expression, namespaces, **variables)
        return found[0] if found else None

    def tables(self) -> list[list[dict[str, str]]]:
        """Each table as its rows, which are dictionaries from a column's heading to a cell's text."""
        dom, within = self._scope()
        return dom.tables(within) if dom else []


class Element(Selectable):
    """Two are equal if they are the same element of the same page."""

    __slots__ = ("_dom", "_node")

    def __init__(self, node: "LexborNode", dom: "Dom") -> None:
        self._node = node
        self._dom = dom

    def _scope(self) -> "tuple[Dom, LexborNode]":
        return self._dom, self._node

    @property
    def tag(self) -> str:
        return self._dom.tag(self._node)

    @property
    def text(self) -> str:
        """The text as a reader sees it, on one line. `pre`, `textarea`, `script` and `style` keep their white space."""
        return self._dom.text(self._node)

    @property
    def html(self) -> str:
        return self._dom.markup(self._node)

    @property
    def attrs(self) -> dict[str, str]:
        return self._dom.attributes(self._node)

    def get(self, attribute: str, default: str | None = None) -> str | None:
        return self._node.attrs.sget(attribute, default)

    def __getitem__(self, attribute: str) -> str:
        return self._node.attrs[attribute] or ""

    @property
    def parent(self) -> "Element | None":
        node = self._node.parent
        return Element(node, self._dom) if node and node.is_element_node else None

    @property
    def children(self) -> "list[Element]":
        return list(self._along(self._node.first_child, "next"))

    @property
    def siblings(self) -> "list[Element]":
        """The other children of its parent."""
        parent = self.parent
        return [each for each in parent.children if each != self] if parent else []

    @property
    def next_sibling(self) -> "Element | None":
        return next(self._along(self._node.next, "next"), None)

    @property
    def previous_sibling(self) -> "Element | None":
        return next(self._along(self._node.prev, "prev"), None)

    def _along(self, node: "LexborNode | None", direction: str) -> "Iterator[Element]":
        while node:
            if node.is_element_node:
                yield Element(node, self._dom)
            node = getattr(node, direction)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Element) and self._node.mem_id == other._node.mem_id

    def __hash__(self) -> int:
        return self._node.mem_id

    def __repr__(self) -> str:
        return f"<Element {self.html[:60]!r}>"
