"""Which form each control of a tree belongs to (HTML, "form owner").

A browser's parser gives a control to the form whose start tag came last and is not closed yet, even where a table or a
stray end tag keeps it from being that form's descendant. A tree does not show that. So the page is parsed once more,
with the number of the open form written into each tag.
"""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from rorqual.model.regex import lazy_regex
from rorqual.read.html.tokenizer import ATTRIBUTES, CLOSE, END_OF_NAME, RAW_TEXT, TAG_NAME, TOKEN

_PARTS = ("form", "button", "input", "select", "textarea")
_MARK = "data-rorqual-form"
# Other tags are passed over inside the regex engine. That changes speed only.
_NAMES = "|".join((*_PARTS, *RAW_TEXT, "script", "template"))
_OTHER_TAG = rf"</?(?!(?i:{_NAMES}){END_OF_NAME}){TAG_NAME}{ATTRIBUTES}{CLOSE}"
_NEXT = lazy_regex(rf"(?>{_OTHER_TAG}[^<]*+)++|{TOKEN}", re.ASCII)
_RAW_NAME = re.compile("<([a-zA-Z]+)")


def controls_by_form(root: LexborHTMLParser, source: str) -> dict[int, list[LexborNode]]:
    """The controls of each form, in the tree's order, by the form's `mem_id`. `root` was parsed from `source`."""
    marked = LexborHTMLParser(_with_marks(source), options=LexborDocumentOptions.WO_EVENTS)
    marks = [each.attrs.get(_MARK) for each in marked.css(",".join(_PARTS))]
    parts = list(zip(root.css(",".join(_PARTS)), marks, strict=False))
    by_mark = {mark: node for node, mark in parts if mark and node.tag == "form"}
    by_id = {node.id: node for node in reversed(root.css("[id]")) if node.id}
    controls: dict[int, list[LexborNode]] = {node.mem_id: [] for node, _ in parts if node.tag == "form"}
    for node, mark in parts:
        if node.tag == "form":
            continue
        if "form" in node.attrs:
            owner = by_id.get(node.attrs.get("form") or "")
        else:
            owner = by_mark.get(mark or "") or around(node, "form")
        if owner and owner.mem_id in controls:
            controls[owner.mem_id].append(node)
    return controls


def around(node: LexborNode, tag: str) -> LexborNode | None:
    """The nearest ancestor with this name."""
    ancestor = node.parent
    while ancestor and ancestor.tag != tag:
        ancestor = ancestor.parent
    return ancestor


def _with_marks(source: str) -> str:
    pieces = []
    copied = 0
    open_form = ""
    templates = 0
    for tag in _NEXT.finditer(source):
        raw = _RAW_NAME.match(tag["raw"] or "")
        name = (raw[1] if raw else tag["name"] or "").lower()
        if name == "template":
            templates = max(0, templates + (-1 if tag["slash"] else 1))
        if templates or name not in _PARTS:
            continue
        if name == "form":
            open_form = "" if tag["slash"] else open_form or str(tag.start())
        if not tag["slash"]:
            end_of_name = tag.start() + 1 + len(name)
            pieces += [source[copied:end_of_name], f' {_MARK}="{open_form}"']
            copied = end_of_name
    return "".join([*pieces, source[copied:]])
