"""Two versions of a page in two columns, with the words that differ."""

import re
from collections.abc import Iterator
from itertools import accumulate, starmap, zip_longest
from typing import NamedTuple

from rorqual.views.pages.noise.edits import stretches
from rorqual.views.reports.text_diff import Sides

# Chinese and Japanese have no spaces, so each of their characters stands alone.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\s+|.", re.DOTALL)
_CONTEXT = 2
_LONGEST_MARKED = 20_000  # Characters. A longer line is marked as a whole.


class MarkedLine(NamedTuple):
    text: str
    spans: list[tuple[int, int]]  # The parts that the other side lacks.


class LinePair(NamedTuple):
    """A side is None where it has no such line. With neither, the row stands for lines that are `skipped`."""

    old: MarkedLine | None
    new: MarkedLine | None
    is_same: bool = False  # But for noise.
    skipped: int = 0


def side_by_side(sides: Sides, *, whole: bool) -> Iterator[LinePair]:
    """Noise is not marked. Unless the `whole` is asked for, only a few equal lines stay around the others."""
    old, new = ([line.text for line, _ in side] for side in sides)
    for action, old_start, old_end, new_start, new_end in stretches(*sides.compared()):
        pairs = zip_longest(old[old_start:old_end], new[new_start:new_end])
        if action != "equal":
            yield from starmap(_pair, pairs)
            continue
        rows = [LinePair(MarkedLine(left, []), MarkedLine(right, []), is_same=True) for left, right in pairs]
        head = _CONTEXT if old_start or new_start else 0
        tail = _CONTEXT if old_end < len(old) or new_end < len(new) else 0
        if not whole and (skipped := len(rows) - head - tail) > 1:
            rows[head : head + skipped] = [LinePair(None, None, skipped=skipped)]
        yield from rows


def _pair(old: str | None, new: str | None) -> LinePair:
    if old is None or new is None or len(old) + len(new) > _LONGEST_MARKED:
        left, right = (None if line is None else MarkedLine(line, [(0, len(line))]) for line in (old, new))
        return LinePair(left, right)
    old_words = _WORD.findall(old)
    new_words = _WORD.findall(new)
    changed = [each for each in stretches(old_words, new_words) if each[0] != "equal"]
    return LinePair(
        _marked(old_words, [each[1:3] for each in changed]), _marked(new_words, [each[3:5] for each in changed])
    )


def _marked(words: list[str], ranges: list[tuple[int, int]]) -> MarkedLine:
    """Words that only a space parts get one mark."""
    text = "".join(words)
    places = [0, *accumulate(map(len, words))]
    spans: list[tuple[int, int]] = []
    for first, end in ranges:
        if first < end:
            is_joined = spans and not text[spans[-1][1] : places[first]].strip()
            spans.append((spans.pop()[0] if is_joined else places[first], places[end]))
    return MarkedLine(text, spans)
