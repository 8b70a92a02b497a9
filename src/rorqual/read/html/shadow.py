"""Declarative shadow roots, put in place as a browser shows them. To a parser they are templates, without text."""

import html
import re
from collections import defaultdict

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.read.html.nesting import limit_nesting
from rorqual.read.html.tokenizer import TOKEN

_MODE = re.compile(r"""\sshadowrootmode\s*=\s*["']?(?:open|closed)\b""", re.IGNORECASE)
_ROOT = "applet"  # No page has one today, and as in a template, no tag inside it closes one outside.
_MARK = "data-rorqual-shadow"

_Slots = dict[str, list["_Placed"]]  # A host's children, by the name of the slot that they ask for.
_Placed = tuple[LexborNode, "_Slots | None"]  # A node, and the slots of the shadow root that it is in.


def flatten(source: str) -> str:
    """Each host holds its shadow root's content, with its own children in their slots. Those without one come last."""
    if "shadowrootmode" not in source and "shadowRootMode" not in source:
        return source
    root = LexborHTMLParser(limit_nesting(_with_plain_roots(source)), options=LexborDocumentOptions.WO_EVENTS).root
    if root is None or not root.css_first(f"{_ROOT}[{_MARK}]"):
        return source
    parts = ["<!DOCTYPE html>"]
    pending: list[str | _Placed | _Slots] = [(root, None)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
        elif isinstance(item, dict):
            pending += reversed([child for children in item.values() for child in children])
        else:
            pending += reversed(_expand(*item))
    return "".join(parts)


def _expand(node: LexborNode, slots: _Slots | None) -> list[str | _Placed | _Slots]:
    children = list(node.iter(include_text=True))
    if node.tag == "slot" and slots is not None:
        given = slots.pop(node.attributes.get("name") or "", None)
        return [*(given or [(child, slots) for child in children])]
    if not any(child.is_element_node for child in children):
        return [node.html or ""]
    attributes = "".join(f' {name}="{html.escape(value or "")}"' for name, value in node.attributes.items())
    start = f"<{node.tag}{attributes}>"
    end = f"</{node.tag}>"
    shadow = next((child for child in children if child.tag == _ROOT and _MARK in child.attributes), None)
    if shadow is None:
        return [start, *((child, slots) for child in children), end]
    own: _Slots = defaultdict(list)
    for child in children:
        if child is not shadow:
            name = child.attributes.get("slot") if child.is_element_node else None
            own[name or ""].append((child, slots))
    return [start, *((child, own) for child in shadow.iter(include_text=True)), own, end]


def _with_plain_roots(source: str) -> str:
    are_roots: list[bool] = []  # For each open template.

    def rename(token: re.Match[str]) -> str:
        if (token["name"] or "").lower() != "template":
            return token[0]
        if token["slash"]:
            return f"</{_ROOT}>" if are_roots and are_roots.pop() else token[0]
        is_in_template = bool(are_roots) and not are_roots[-1]
        are_roots.append(not is_in_template and bool(_MODE.search(token["attributes"])))
        return f"<{_ROOT} {_MARK}>" if are_roots[-1] else token[0]

    return re.sub(TOKEN, rename, source, flags=re.ASCII)
