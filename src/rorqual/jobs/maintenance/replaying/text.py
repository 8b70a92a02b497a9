"""How the text of a replayed page differs from its capture's. Order and repeats do not count, and nor does the time."""

import re
import time
from os.path import commonprefix
from typing import NamedTuple

from rorqual.read.html.tree import Tree, readable_lines
from rorqual.views.pages.noise.times import AGE, DATE, TIME, TIMING
from rorqual.views.pages.page import Page

_MOST_LINES = 10
_WIDTH = 160
_CONTEXT = 40
_MOMENT = re.compile(rf"(?<![a-z\d])(?:{DATE}|{TIME}|{TIMING}|{AGE}|1\d{{9}}(?:\d{{3}})?\b)|{TIME}", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\bloading\b|please wait|javascript|\{\{|(?:…|\.\.\.)$", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class TextDifference(NamedTuple):
    lost: list[str]
    added: list[str]
    more_lines: int = 0


def text_difference(page: Page, replayed_tree: Tree, *, lacks_requests: bool) -> TextDifference:
    captured = _lines(Tree(page.document))
    replayed = _lines(replayed_tree)
    lost = [line for line in captured if line not in replayed]
    added = [line for line in replayed if line not in captured]
    years = re.compile(rf"\b(?:{(page.time or '')[:4]}|{time.gmtime().tm_year})\b")
    was = [years.sub("#", _MOMENT.sub("#", line)) for line in lost]
    now = [years.sub("#", _MOMENT.sub("#", line)) for line in added]
    ticking = set(was).intersection(now)
    lost = [line for line, shape in zip(lost, was, strict=True) if shape not in ticking]
    added = [line for line, shape in zip(added, now, strict=True) if shape not in ticking]
    if page.rendered:
        return _briefly(lost, added)
    # Scripts add to a source and rework it on the live site too. Only a loss with a cause, or a large one, is a fault.
    words = set(_WORD.findall(" ".join(replayed)))
    lost = [line for line in lost if not (words.issuperset(_WORD.findall(line)) or _is_placeholder(line))]
    is_wiped = 2 * _size(lost) > _size(list(captured)) and _size(lost) > _size(added)
    return _briefly(lost if lacks_requests or is_wiped else [], [])


def _lines(tree: Tree) -> dict[str, None]:
    tree.root.strip_tags(["noscript"], recursive=True)
    return dict.fromkeys(readable_lines(root) if (root := tree.root.root) else ())


def _is_placeholder(line: str) -> bool:
    return len(line) <= _WIDTH and bool(_PLACEHOLDER.search(line))


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))


def _briefly(lost: list[str], added: list[str]) -> TextDifference:
    shown_lost = [_cut(line, added[:_MOST_LINES]) for line in lost[:_MOST_LINES]]
    shown_added = [_cut(line, lost[:_MOST_LINES]) for line in added[:_MOST_LINES]]
    return TextDifference(shown_lost, shown_added, len(lost) + len(added) - len(shown_lost) - len(shown_added))


def _cut(line: str, others: list[str]) -> str:
    """A long line is shown from shortly before where it departs from the most similar one on the other side."""
    if len(line) <= _WIDTH:
        return line
    shared = max((len(commonprefix([line, other])) for other in others), default=0)  # noqa: RUF071 - they are no paths
    start = max(0, shared - _CONTEXT)
    return "…" * (start > 0) + line[start : start + _WIDTH] + "…" * (start + _WIDTH < len(line))
