"""An element of a page, as a scraper sees it."""

from typing import TYPE_CHECKING

from rorqual.model.errors import UsageError

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode


class Element:
    """An element that a CSS selector found."""

    def __init__(self, node: "LexborNode") -> None:
        self._node = node

    @property
    def tag(self) -> str:
        return self._node.tag or ""

    @property
    def text(self) -> str:
        """The text as a reader sees it, on one line. A script's or style's is its source."""
        from rorqual.read.html.tree import readable_text  # noqa: PLC0415

        return readable_text(self._node)

    @property
    def html(self) -> str:
        return self._node.html or ""

    @property
    def attrs(self) -> dict[str, str]:
        return {name: value or "" for name, value in self._node.attributes.items()}

    def get(self, attribute: str, default: str | None = None) -> str | None:
        return self.attrs.get(attribute, default)

    def __getitem__(self, attribute: str) -> str:
        return self.attrs[attribute]

    def css(self, selector: str) -> "list[Element]":
        return [each for each in select(self._node, selector) if each._node.mem_id != self._node.mem_id]

    def css_first(self, selector: str) -> "Element | None":
        return next(iter(self.css(selector)), None)

    def __repr__(self) -> str:
        return f"<Element {self.html[:60]!r}>"


def select(node: "LexborNode", selector: str) -> list[Element]:
    from selectolax.lexbor import SelectolaxError  # noqa: PLC0415

    try:
        return [Element(each) for each in dict.fromkeys(node.css(selector))]
    except SelectolaxError:
        hint = "; select the element, then use .text or ['href']" if "::" in selector else ""
        raise UsageError(f"{selector!r} is not a CSS selector{hint}.") from None
