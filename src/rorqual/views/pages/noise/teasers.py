"""Teasers: the items of a list or a row of cards, each of which stands for one other page of the site."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_ITEMS = {"li", "div", "article", "figure"}
_LONGEST = 400  # Characters. More is content in its own right.


def teasers_among(links: Iterable[tuple["LexborNode", str]]) -> dict[int, str]:
    """The URL that each stands for, by its element's `mem_id`."""
    targets: dict[int, str | None] = {}  # Of the links in an element. None if they differ.
    nodes = []
    for link, url in links:
        node: LexborNode | None = link
        while node is not None and targets.get(node.mem_id, "") not in (url, None):
            targets[node.mem_id] = None if node.mem_id in targets else url
            nodes.append(node)
            node = node.parent
    items = [
        (node, target, (node.parent.mem_id, node.tag))
        for node in nodes
        if (target := targets[node.mem_id]) and node.parent and not targets[node.parent.mem_id] and _is_item(node)
    ]
    sizes = Counter(row for _, _, row in items)
    return {node.mem_id: target for node, target, row in items if sizes[row] > 1}


def _is_item(node: "LexborNode") -> bool:
    is_card = node.tag == "a" and node.css_first("div, p, h2, h3, h4") is not None
    return (is_card or node.tag in _ITEMS) and len(" ".join(node.text().split())) <= _LONGEST
