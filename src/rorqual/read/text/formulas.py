"""Formulas as TeX. The text of MathML alone would read `x2` for a square, and `12` for a half."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

FORMULA = "x-formula"  # The element that holds the TeX in its place.

_MAX_DEPTH = 60
# As MathJax and KaTeX find it. Single dollars are far more often prices.
_DELIMITED = re.compile(
    r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]|\$\$(.{1,2000}?)\$\$"
    r"|(\\begin\{(?P<kind>(?:equation|align|gather|multline|eqnarray)\*?)\}.{1,2000}?\\end\{(?P=kind)\})"
)
_SIGN_OF_TEX = re.compile(r"\\[a-zA-Z]|[_^=+<>]|^ *\w *$")
_MOST_OPENINGS = 500
_SHAPES = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    **dict.fromkeys(("msup", "mover"), "{}^{{{}}}"),
    **dict.fromkeys(("msub", "munder"), "{}_{{{}}}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{{{}}}^{{{}}}"),
}
_AROUND = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ", ", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_SPECIAL = str.maketrans({sign: "\\" + sign for sign in "{}%#&$_"} | dict.fromkeys("\u2061\u2062\u2063", ""))


def tex_of(math: LexborNode) -> str:
    source = math.css_first('annotation[encoding*="tex" i]')
    return " ".join((source.text() if source else math.attrs.get("alttext") or _written(math, 0)).split())


def split_at_tex(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a text that a script would set as formulas, and those between, with which they are."""
    done = 0
    openings = text.count("\\(") + text.count("\\[") + text.count("$$") + text.count("\\begin{")
    for found in _DELIMITED.finditer(text) if 0 < openings <= _MOST_OPENINGS else ():
        tex = found[found.lastindex or 0]
        if _SIGN_OF_TEX.search(tex):
            yield text[done : found.start()], False
            yield tex, True
            done = found.end()
    yield text[done:], False


def _written(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = [child for child in node.iter() if child.is_element_node] if depth < _MAX_DEPTH else []
    if not children:
        text = node.text().strip().translate(_SPECIAL)
        return rf"\text{{{text}}}" if tag == "mtext" else text
    parts = [_written(child, depth + 1) for child in children]
    if tag in _SHAPES and len(parts) == 2 + tag.endswith(("subsup", "underover")):
        is_compound = tag not in ("mfrac", "mroot") and len(parts[0]) > 1
        return _SHAPES[tag].format(f"{{{parts[0]}}}" if is_compound else parts[0], *parts[1:])
    start, between, end = _AROUND.get(tag, ("", "", ""))
    return start + between.join(parts) + end
