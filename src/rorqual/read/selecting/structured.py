"""A page's JSON-LD, microdata and Open Graph, as plain dictionaries."""

import contextlib
import re
from collections import defaultdict
from typing import Any

from selectolax.lexbor import LexborNode

from rorqual.policy.urls import parse
from rorqual.read.html.items import LINK_ATTRIBUTES, SELECTOR, PageItems, words
from rorqual.read.html.json_ld import json_ld_nodes
from rorqual.read.html.tree import Attributes, Tree, spaced_text

MAX_ITEM_DEPTH = 50
# With `itemref`, a small page can describe more items than there is memory for. So its size bounds the steps taken.
_FREE_STEPS = 10_000
_SIZE_A_STEP = 4
_MARKUP_A_STEP = 20

_OPEN_GRAPH = ("og", "article", "book", "music", "product", "profile", "video")
_SCHEMA_ORG = re.compile(r"(https?://(?:www\.)?schema\.org)/(\w+)/?")


def data_in(tree: Tree | None) -> dict[str, Any]:
    if tree is None:
        return {"json-ld": [], "microdata": [], "opengraph": {}}
    root = tree.root.root
    return {
        "json-ld": json_ld_nodes(tree),
        "microdata": _Microdata(root, tree).items() if root and root.css_first("[itemscope]") else [],
        "opengraph": _open_graph(tree),
    }


def _open_graph(tree: Tree) -> dict[str, Any]:
    found = defaultdict(list)
    for meta in tree.root.tags("meta"):
        attrs = meta.attributes
        content = (attrs.get("content") or "").strip()
        # The protocol says `property`, but many pages write `name`.
        for name in words(attrs.get("property") or attrs.get("name")) if content else ():
            if ":" in name and name.partition(":")[0] in _OPEN_GRAPH:
                found[name].append(content)
    # Two plugins often each write the same tags.
    return {name: values if len(set(values)) > 1 else values[0] for name, values in found.items()}


class _Microdata:
    """Items in the shape of JSON-LD, so that one scraper reads both."""

    def __init__(self, root: LexborNode, tree: Tree) -> None:
        self._items = PageItems(root, [(node, node.attributes) for node in dict.fromkeys(root.css(SELECTOR))])
        self._base = tree.base
        self._steps_left = _FREE_STEPS + tree.size // _SIZE_A_STEP
        self._read: set[int] = set()

    def items(self) -> list[dict[str, Any]]:
        found = []
        with contextlib.suppress(ValueError):  # The items before the limit are kept.
            for node, attrs in [*self._items.outermost, *self._items.strays]:
                if node.mem_id not in self._read:  # `itemref` may have given a stray a place.
                    found.append(self._item(node, attrs, ()))
        return found

    def _item(self, item: LexborNode, attrs: Attributes, holders: tuple[int, ...]) -> dict[str, Any]:
        self._read.add(item.mem_id)
        self._spend(1 + sum(len(value or "") for value in attrs.values()) // _MARKUP_A_STEP)
        holders = (*holders, item.mem_id)
        values: dict[str, list[Any]] = defaultdict(list)
        for kind in words(attrs.get("itemtype")):
            schema = _SCHEMA_ORG.fullmatch(kind)
            if schema and len(holders) == 1:
                values["@context"] = [schema[1]]
            values["@type"].append(schema[2] if schema else kind)
        if name := attrs.get("itemid"):
            values["@id"].append(self._absolute(name))
        for node, own in self._items.properties(item, attrs):
            self._spend(1)
            if node.mem_id in holders or ("itemscope" in own and len(holders) >= MAX_ITEM_DEPTH):
                continue
            for name in words(own.get("itemprop")):
                values[name].append(self._item(node, own, holders) if "itemscope" in own else self._value(node, own))
        return {name: each[0] if len(each) == 1 else each for name, each in values.items()}

    def _value(self, node: LexborNode, attrs: Attributes) -> str:
        self._spend(1 + len(node.html or "") // _MARKUP_A_STEP)
        tag = node.tag or ""
        if tag in LINK_ATTRIBUTES and "content" not in attrs:
            link = attrs.get(LINK_ATTRIBUTES[tag])
            return self._absolute(link) if link else ""
        for name in ("content", {"data": "value", "meter": "value", "time": "datetime"}.get(tag, "content")):
            if name in attrs:
                return attrs[name] or ""
        return spaced_text(node)

    def _absolute(self, reference: str) -> str:
        return parse(reference, self._base) or reference

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise ValueError("its microdata takes too many steps to read")
