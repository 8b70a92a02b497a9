"""Running heads and page numbers: lines that stand apart at a page's top or foot, in one place on several pages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.read.text.pdf.lines import BodyType, PrintedLine

_NUMBER = re.compile(r"(?<![\d.,])\d{1,5}(?![.,]?\d)")
_ROMAN = re.compile(r"x{0,3}(?:ix|iv|v?i{0,3})")
_LONGEST = 200
_LEAST_PAGES = 3
_HIGHEST_FIRST_NUMBER = 20  # The numbers of invoices go up by one a page, too.


class _Pattern(NamedTuple):
    """What a running head has in common with those of other pages."""

    y: int
    words: str  # Without the page's number.
    offset: int | None = None  # From the page's place in the file to its number.


def without_running_heads(pages: list[list[PrintedLine]], body: BodyType) -> list[PrintedLine]:
    candidates = {line: set(_patterns(line)) for page in pages for line in _outermost(page, body)}
    counts = Counter(pattern for patterns in candidates.values() for pattern in patterns)
    numberings = Counter((each.y, each.offset) for each in counts.elements() if each.offset is not None)
    numbered_heights = {y for (y, _), count in numberings.items() if count >= _LEAST_PAGES}
    firsts = {line.text: line for line in reversed(candidates)}
    large = (line.text for page in pages for line in page if body.is_outsized_by(line))
    titles = {title for text in large for title in (text, text.partition(" ")[2])}  # With its number, and without.

    def is_running(line: PrintedLine, pattern: _Pattern) -> bool:
        if pattern.offset is None:
            if pattern.y in numbered_heights and _ROMAN.fullmatch(line.text):
                return True
            # Its words stay once, since they may be a point that several slides repeat.
            return counts[pattern] >= _LEAST_PAGES and (line.text in titles or line is not firsts[line.text])
        # The words beside the number may change with each chapter.
        is_numbering = numberings[pattern.y, pattern.offset] >= min(_LEAST_PAGES, len(pages))
        return is_numbering and counts[pattern] >= 2

    running = {line for line, patterns in candidates.items() if any(is_running(line, each) for each in patterns)}
    return [line for page in pages for line in page if line not in running]


def _outermost(page: list[PrintedLine], body: BodyType) -> Iterator[PrintedLine]:
    for direction in (1, -1):
        heights = [direction * line.y for line in page]
        edge = max(heights, default=0)
        inner = max((height for height in heights if height < edge - 2), default=edge)
        if edge - inner >= 1.7 * body.size:
            outer = (line for line, height in zip(page, heights, strict=True) if height > inner)
            yield from (line for line in outer if len(line.text) <= _LONGEST and not body.is_outsized_by(line))


def _patterns(line: PrintedLine) -> Iterator[_Pattern]:
    y = round(line.y)
    yield _Pattern(y, line.text)
    for number in _NUMBER.finditer(line.text):
        words = line.text[: number.start()] + line.text[number.end() :]
        offset = int(number[0]) - line.page
        if not words or offset <= _HIGHEST_FIRST_NUMBER:
            yield _Pattern(y, words, offset)
