"""The same tree in lexbor and in lxml, and which element of one is which of the other.

lxml would build another tree from a page's source than a browser does, so it is given lexbor's tree instead.
"""

import re

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from rorqual.read.html.tokenizer import RAW_TEXT

MAX_ATTRIBUTES = 1000  # Of one element. Each takes time in proportion to those before it.

# lxml takes no control characters, so those of a page are held as characters for private use.
_CONTROLS = (*range(1, 9), 0xB, 0xC, *range(0xE, 0x20), 0xFFFE, 0xFFFF)
_STAND_INS = {code: 0x10FF00 + index for index, code in enumerate(_CONTROLS)}
_ORIGINALS = {stand_in: code for code, stand_in in _STAND_INS.items()}
_CONTROL = re.compile(f"[{''.join(map(chr, _STAND_INS))}]")
_STAND_IN = re.compile(f"[{''.join(map(chr, _ORIGINALS))}]")

_CHANGED_BY_PARSING = bytes([*range(9), *range(0xB, 0x20)])
_NON_CHARACTER = re.compile(b"\xef\xbf[\xbe\xbf]")
_NEWER_VOID = ("bgsound", "embed", "keygen", "source", "track", "wbr")
_NEWER_VOID_TAG = re.compile(rf'<({"|".join(_NEWER_VOID)})(?=[ >])((?: [^ "<>]++"[^"<]*+")*+>)?'.encode())
_BARRED_IN_NAMES = re.compile(r"""[\0- "&'/<>{\ufffe\uffff]""")


class Twins:
    """Pairs elements by their place. Only the families on the way to one that is asked for are looked at."""

    def __init__(self, root: LexborNode, lxml_root: etree._Element) -> None:
        self._elements = {root.mem_id: lxml_root}
        self._nodes = {lxml_root: root}

    def element_for(self, node: LexborNode) -> etree._Element:
        ancestors = []
        known = node
        while known.mem_id not in self._elements and (parent := known.parent):
            ancestors.append(parent)
            known = parent
        for ancestor in reversed(ancestors):
            self._pair_children(ancestor, self._elements[ancestor.mem_id])
        return self._elements[node.mem_id]

    def node_for(self, element: etree._Element) -> LexborNode:
        ancestors = []
        known = element
        while known not in self._nodes and (parent := known.getparent()) is not None:
            ancestors.append(parent)
            known = parent
        for ancestor in reversed(ancestors):
            self._pair_children(self._nodes[ancestor], ancestor)
        return self._nodes[element]

    def _pair_children(self, node: LexborNode, element: etree._Element) -> None:
        children = (each for each in node.iter() if each.is_element_node)
        for child, twin in zip(children, element.iterchildren("*"), strict=True):
            self._elements[child.mem_id] = twin
            self._nodes[twin] = child


def lxml_copy(root: LexborNode) -> etree._Element:
    copy = _parsed_again(root)
    return _built(root) if copy is None else copy


def _parsed_again(root: LexborNode) -> etree._Element | None:
    """The quick way, which serves nine pages in ten. None wherever lxml might read the markup as another tree."""
    markup = (root.html or "").encode()
    has_controls = len(markup.translate(None, _CHANGED_BY_PARSING)) < len(markup) or _NON_CHARACTER.search(markup)
    if has_controls or not _is_plain(root, markup):
        return None
    if voids := _NEWER_VOID_TAG.findall(markup):  # lxml would put what follows them inside them.
        if len(voids) != len(root.css(",".join(_NEWER_VOID))) or not all(rest for _, rest in voids):
            return None  # One is in a script or a comment, or has an odd attribute.
        markup = _NEWER_VOID_TAG.sub(rb"\g<0></\1>", markup)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    copy = etree.fromstring(markup, parser)
    # The markup has every end tag. If lxml closed an element early by its own rules, it finds one too many.
    if parser.error_log:
        return None
    for template in list(copy.iter("template")):
        template.text = None
        del template[:]
    return copy


def _is_plain(root: LexborNode, markup: bytes) -> bool:
    """lxml knows nothing of SVG and MathML, in which `style`, `title` and `template` are elements like any other."""
    if b"<plaintext" in markup or b"<frameset" in markup:
        return False
    if b"<svg" not in markup and b"<math" not in markup:
        return True
    for foreign in root.css(":is(svg, math):not(svg *, math *)"):
        for node in foreign.css(",".join(("script", "template", *RAW_TEXT))):
            if node.tag == "template" or re.search("[<&]", node.inner_html or ""):
                return False
    return True


def _built(root: LexborNode) -> etree._Element:
    copy = etree.HTMLParser().makeelement("html", _lxml_attributes(root))
    pending = [(root, copy)]
    while pending:
        node, element = pending.pop()
        last = None
        for child in node.iter(include_text=True):
            if child.is_text_node:
                text = held(child.text_content or "")
                if last is None:
                    element.text = (element.text or "") + text
                else:
                    last.tail = (last.tail or "") + text
            elif child.is_element_node:
                last = etree.SubElement(element, _lxml_name(child.tag or ""), _lxml_attributes(child))
                pending.append((child, last))
            else:
                last = etree.Comment("")
                last.text = held(_comment_text(child))
                element.append(last)
    return copy


def _comment_text(node: LexborNode) -> str:
    """To lxml, `<?php ?>` is a comment too."""
    markup = node.html or ""
    return markup[4:-3] if node.is_comment_node else markup[1:-1]


def _lxml_attributes(node: LexborNode) -> dict[str, str]:
    return {_lxml_name(name): held(value or "") for name, value in node.attributes.items()}


def _lxml_name(name: str) -> str:
    return name if name.isalnum() and name.islower() else _BARRED_IN_NAMES.sub("\ufffd", name.lower())


def held(text: str) -> str:
    return text.translate(_STAND_INS) if _CONTROL.search(text) else text


def restored(text: str) -> str:
    return text.translate(_ORIGINALS) if not text.isascii() and _STAND_IN.search(text) else text


def lexbor_copy(root: etree._Element) -> LexborNode:
    """It is built node by node, as an HTML parser would empty `link` and take CDATA for a comment."""
    document = LexborHTMLParser("")
    copy = document.create_node(written_name(root))
    pending = [(root, copy)]
    while pending:
        element, node = pending.pop()
        for name, value in written_attributes(element).items():
            node.attrs[name] = value
        if element.text:
            node.insert_child(element.text)
        for child in element:
            if isinstance(child.tag, str):
                twin = document.create_node(written_name(child))
                node.insert_child(twin, move=True)
                pending.append((child, twin))
            if child.tail:
                node.insert_child(child.tail)
    return copy


def written_name(element: etree._Element) -> str:
    name = str(element.tag).rpartition("}")[2]
    return f"{element.prefix}:{name}" if element.prefix else name


def written_attributes(element: etree._Element) -> dict[str, str]:
    attributes = {}
    for index, key in enumerate(element.keys()[:MAX_ATTRIBUTES], 1):
        name = str(element.xpath(f"name(@*[{index}])")) if key.startswith("{") else key
        attributes[name] = element.get(key, "")
    return attributes
