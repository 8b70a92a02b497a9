"""The commonest XPath expressions, answered by CSS selectors. That changes speed only.

Copying a page for lxml takes twice as long as parsing it did, and most expressions are like `//div[@id="a"]/p/text()`.
A test holds the two ways equal.
"""

import itertools
import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Tree

_MAX_TAGS_TO_COUNT = 10_000  # lexbor finds an element's position by counting, which is quadratic in a long list.

_NAME = "[a-z][a-z0-9_-]*+"
_LITERAL = r"""(?:"[^"'\\\0-\x1f\ud800-\udfff]++"|'[^"'\\\0-\x1f\ud800-\udfff]++')"""
_CONDITION = re.compile(
    rf"\[(?:@({_NAME})(?: ?= ?({_LITERAL}))?|(contains|starts-with)\(@({_NAME}), ?({_LITERAL})\))\]"
)
_STEP = re.compile(rf"(//?)(?:({_NAME})(?:\[([1-9][0-9]{{0,3}})\])?|\*)((?:{_CONDITION.pattern})*+)")
_ENDING = re.compile(rf"(?://?text\(\)|/@{_NAME})?\Z")
# In SVG and MathML, lexbor takes `xlink:href` for `href`, and so on.
_PREFIXED = re.compile(r"@(actuate|arcrole|base|href|lang|role|show|space|title|type|xlink)\b")
_OPERATORS = {"contains": "*=", "starts-with": "^=", "": "="}


class _Path(NamedTuple):
    selector: str
    is_absolute: bool
    steps: int
    starts_at_child: bool
    ending: str
    doubtful: str  # A selector for elements that would be judged wrongly.


def select(tree: Tree, context: LexborNode, expression: str) -> list[LexborNode] | list[str] | None:
    """None if it takes lxml."""
    path = _translated(expression) if isinstance(expression, str) else None
    if path is None or (":nth" in path.selector and tree.tag_count > _MAX_TAGS_TO_COUNT):
        return None
    if path.doubtful and tree.root.css_first(path.doubtful):
        return None
    if path.is_absolute:
        nodes = tree.root.css(path.selector)
    elif path.steps:
        nodes = [each for each in context.css(path.selector) if _starts_within(path, each, context)]
    else:
        nodes = [context]
    if not path.ending:
        return nodes
    if path.ending.startswith("/@"):
        name = path.ending[2:]
        return [node.attrs.sget(name) for node in nodes if name in node.attrs]
    if any(_holds(node, following) for node, following in itertools.pairwise(nodes)):
        return None  # Their texts would be out of order.
    walk = LexborNode.traverse if path.ending.startswith("//") else LexborNode.iter
    return [text for node in nodes for each in walk(node, include_text=True) if (text := each.text_content)]


@lru_cache(maxsize=512)
def _translated(expression: str) -> _Path | None:
    is_absolute = expression.startswith("/")
    rest = expression if is_absolute else expression[1:] if expression.startswith("./") else f"/{expression}"
    steps = []
    position = 0
    while not (ending := _ENDING.match(rest, position)):
        if not (step := _STEP.match(rest, position)):
            return None
        steps.append(step)
        position = step.end()
    starts_at_child = bool(steps) and steps[0][1] == "/"
    # A selector cannot name the context, so a relative path is checked by counting parents, which `//` rules out.
    if (not steps or starts_at_child) if is_absolute else any(step[1] == "//" for step in steps[1:]):
        return None
    selector = "".join((" " if step[1] == "//" else ">") + _compound(step) for step in steps)
    doubtful = ",".join(
        f"{step[2] or '*'}[{name}]:is(svg, svg *, math, math *)"
        for step in steps
        for name in _PREFIXED.findall(step[4])
    )
    return _Path(selector[1:], is_absolute, len(steps), starts_at_child, ending[0], doubtful)


def _compound(step: re.Match[str]) -> str:
    selector = (step[2] or "*") + (f":nth-of-type({step[3]})" if step[3] else "")
    for name, value, function, argument, part in _CONDITION.findall(step[4]):
        # Without the `s`, the values of `type`, `rel` and others would match in any letter case.
        selector += f"[{name or argument}{_OPERATORS[function]}{value or part} s]" if value or part else f"[{name}]"
    return selector


def _starts_within(path: _Path, node: LexborNode, context: LexborNode) -> bool:
    for _ in range(path.steps):
        if node.mem_id == context.mem_id:
            return False
        node = node.parent or node
    return node.mem_id == context.mem_id or not path.starts_at_child


def _holds(outer: LexborNode, node: LexborNode) -> bool:
    if outer.first_child is None:
        return False
    ends = (outer.mem_id, (outer.parent or outer).mem_id)
    ancestor = node.parent
    while ancestor and ancestor.mem_id not in ends:
        ancestor = ancestor.parent
    return ancestor is not None and ancestor.mem_id == outer.mem_id
