"""How deep HTML nests, and how to make any page safe for a tree builder.

Tree building is quadratic in depth, and in the number of formatting tags left open.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.read import kernel
from rorqual.read.html.tokenizer import TOKEN

MAX_DEPTH = 5000
_TREE_DEPTH = 512  # Browsers flatten a page here too.
_OPEN_FORMATTING = 24
_WINDOW = 8192

_FORMATTING = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
# Void elements, and those that the next of their kind closes.
_NEVER_NEST = {
    *("area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr", "a", "p", "li", "dd", "dt", "option", "optgroup", "rp", "rt"),
    *("td", "th", "tr", "tbody", "thead", "tfoot", "colgroup", "caption", "html", "head", "body", "form"),
}
_FORMATTING_TAG = lazy_regex(
    rf'<(?=[bcefinstu])(?:{"|".join(_FORMATTING)})\b(?:(?: [a-z]++="[^"<>]*+")*+>)?', re.I | re.A
)


def _closed_at_once(names: str, content: str) -> str:
    return "|".join(f"<{name}{_PLAIN_ATTRIBUTES}>{content}</{name}>" for name in names.split())


# Most tags leave the depth as it was, and are passed over inside the regex engine. That changes speed only.
_PLAIN_ATTRIBUTES = r'(?> [a-z-]++="[^"]*+")*+'
_LEAF = _closed_at_once("span", "[^<]*+")
_PASSED_OVER = "|".join(
    [
        _LEAF,
        rf"</?(?:a|p|li|t[dhr]|d[dt]){_PLAIN_ATTRIBUTES}>",
        _closed_at_once("code em span strong", f"[^<]*+(?>{_LEAF}[^<]*+)*+"),
    ]
)
_NEXT_TAG = rf"[^<]*+(?>(?>{_PASSED_OVER})[^<]*+)*+(?P<token>{TOKEN}|<|\Z)"


def is_too_nested(page: bytes) -> bool:
    """Each check is slower than the one before, and clears most of the pages that are left."""
    if len(page) < 3 * MAX_DEPTH or most_unclosed(page) <= MAX_DEPTH:
        return False
    return any(depth > MAX_DEPTH for _, _, depth, _ in _openings(page.decode("latin-1")))


def most_unclosed(page: bytes) -> int:
    """By how much other brackets outnumber those of end tags at most, looking after each few kilobytes."""
    if kernel.is_in_use:
        return kernel.native.most_unclosed(page)
    steps = (
        page.count(b"<", start, start + _WINDOW) - 2 * page.count(b"</", start, start + _WINDOW + 1)
        for start in range(0, len(page), _WINDOW)
    )
    return max(itertools.accumulate(steps, initial=0))


def limit_nesting(text: str) -> str:
    """The page without the start tags that would make its tree costly. Text and links all stay."""
    if _is_harmless(text):
        return text
    kept = []
    position = 0
    for tag, name, depth, open_formatting in _openings(text):
        if depth > _TREE_DEPTH or (name in _FORMATTING and open_formatting > _OPEN_FORMATTING):
            kept.append(text[position : tag.start("token")])
            position = tag.end()
    return "".join([*kept, text[position:]])


def _is_harmless(text: str) -> bool:
    """A quick bound on the cost. Any tag may reopen each formatting tag, but only three that are alike."""
    tags = text.count("<")
    if not 1000 <= tags < 10_000:
        return tags < 1000
    found = _FORMATTING_TAG.findall(text)
    kinds = len(set(found)) + sum(not tag.endswith(">") for tag in found)
    return kinds * tags < 200_000


def _openings(text: str) -> Iterator[tuple[re.Match[str], str, int, int]]:
    """Each start tag that nests, with its name, its depth and the number of open formatting tags."""
    stack: list[str] = []
    open_names: Counter[str] = Counter()
    open_formatting: Counter[str] = Counter()
    for tag in re.finditer(_NEXT_TAG, text, re.ASCII):
        name = (tag["name"] or "").lower()
        if not name or name in _NEVER_NEST:
            continue
        if tag["slash"]:
            if open_formatting[name]:
                open_formatting[name] -= 1
            while open_names[name]:
                closed = stack.pop()
                open_names[closed] -= 1
                if closed == name:
                    break
        elif not ("/" in (tag["close"] or "") and (open_names["svg"] or open_names["math"] or name == "svg")):
            stack.append(name)
            open_names[name] += 1
            if name in _FORMATTING:
                open_formatting[name] += 1  # These reopen after their parent closes.
            yield tag, name, len(stack), open_formatting.total() if name in _FORMATTING else 0
