"""Changes to a tree that bring its text nearer to what a reader sees."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rorqual.read.text.formulas import FORMULA, tex_of

_FOR_EDITORS = ".mw-editsection, .editsection, .viewcode-link"
_STREAMED = '[hidden][id^="S:"]'
_TEX_SCRIPTS = 'script[type^="math/tex"]'
_DRAWN_BY_MATHJAX = ".MathJax_Preview, span.MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_CHTML"
_DRAWN_FORMULAS = ".katex-html, mjx-math, .mwe-math-fallback-image-inline, .mwe-math-fallback-image-display"


def mend(root: LexborHTMLParser) -> None:
    if root.css_first(f"{_FOR_EDITORS}, {_STREAMED}, {_TEX_SCRIPTS}, math") is None:
        return
    _remove_all(root, _FOR_EDITORS)
    _put_streamed_in_place(root)
    if formulas := root.tags("math"):
        _remove_all(root, _DRAWN_FORMULAS)
        for math in formulas:
            _replace_formula(root, math, tex_of(math))
    elif scripts := root.css(_TEX_SCRIPTS):  # Where MathJax has made MathML of them, that is enough.
        _remove_all(root, _DRAWN_BY_MATHJAX)
        for script in scripts:
            _replace_formula(root, script, " ".join(script.text().split()))


def _remove_all(root: LexborHTMLParser, selector: str) -> None:
    for node in root.css(selector):
        node.decompose(recursive=False)


def _replace_formula(root: LexborHTMLParser, math: LexborNode, tex: str) -> None:
    if math.parent is not None:
        formula = root.create_node(FORMULA)
        formula.insert_child(tex)
        math.insert_before(formula)
        math.decompose(recursive=False)


def _put_streamed_in_place(root: LexborHTMLParser) -> None:
    """React sends what was slow at the page's end, hidden, for a script to swap with its placeholder."""
    places = {node.attrs.get("id"): node for node in root.css('template[id^="B:"], template[id^="P:"]')}
    for part in root.css(_STREAMED):
        del part.attrs["hidden"]
        number = (part.attrs.get("id") or "")[1:]
        place = places.pop(f"B{number}", None)
        while place and (fallback := place.next) and not fallback.is_comment_node:
            fallback.decompose(recursive=False)
        place = place or places.pop(f"P{number}", None)
        if place and not _holds(part, place):
            place.insert_before(part, move=True)


def _holds(outer: LexborNode, node: LexborNode | None) -> bool:
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None
