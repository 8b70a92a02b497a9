"""Cutting a page into the pieces that each get a vector."""

from collections.abc import Iterator
from typing import NamedTuple

from rorqual.views.indexes.search.documents import OwnFields

MOST_PASSAGES = 256  # Of one page, which bounds what a huge one costs.
_LENGTH = 600  # Characters. A small model blurs a longer text.
_LONGEST_NAME = 100
_BREAKS = ("\n", ". ", " ")


class PagePassage(NamedTuple):
    start: int  # In the page's text.
    end: int
    text: str  # After the page's title and the section's heading, without which it may not say what it is about.


class _Cut(NamedTuple):
    start: int
    end: int
    heading: str


def passages_of(page: OwnFields) -> list[PagePassage]:
    """Of a long page, the start of each section comes first, and the rest is sampled evenly."""
    sections = [(0, 0, ""), *page.sections]
    ends = [start for start, _, _ in page.sections] + [len(page.text)]
    openings: list[_Cut] = []
    others: list[_Cut] = []
    for (heading_start, heading_end, _), end in zip(sections, ends, strict=True):
        heading = page.text[heading_start:heading_end][:_LONGEST_NAME]
        cuts = [_Cut(*span, heading) for span in _spans(page.text, heading_end, end)]
        openings += cuts[:1]
        others += cuts[1:]
    chosen = _spread(openings, MOST_PASSAGES)
    chosen += _spread(others, MOST_PASSAGES - len(chosen))
    title = (page.title or "")[:_LONGEST_NAME]
    if not chosen:
        summary = "\n".join(filter(None, (title, page.description, page.text)))[:_LENGTH]
        return [PagePassage(0, len(page.text), summary)] if summary.strip() else []
    return [PagePassage(cut.start, cut.end, _in_context(title, cut, page.text)) for cut in sorted(chosen)]


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = end
        if end - start > _LENGTH:
            breaks = (text.rfind(each, start + _LENGTH // 2, start + _LENGTH) + 1 for each in _BREAKS)
            stop = next(filter(None, breaks), start + _LENGTH)
        if not text[start:stop].isspace():
            yield start, stop
        start = stop


def _spread(cuts: list[_Cut], most: int) -> list[_Cut]:
    count = min(most, len(cuts))
    return [cuts[number * len(cuts) // count] for number in range(count)]


def _in_context(title: str, cut: _Cut, text: str) -> str:
    names = [title] if cut.heading in title else [title, cut.heading]
    return "\n".join([*names, text[cut.start : cut.end].strip()])
