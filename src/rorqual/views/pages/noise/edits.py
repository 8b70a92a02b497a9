"""Where two captures differ: the lines that came or went, and the terms that were replaced in the others."""

import difflib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rorqual.model.regex import lazy_regex
from rorqual.views.pages.noise.lines import Kind, Line, Teaser
from rorqual.views.pages.noise.times import AGE, AGE_IN_WORDS, DATE, TIME

Stretch = tuple[str, int, int, int, int]  # As difflib gives it: an action, and a range on each side.

_MOST_LINES = 5000  # Matching is quadratic at worst. A longer stretch of changes counts as replaced.
_CONTEXT = 40
# A term is a moment, a word, a number, a token such as Base64 makes, or else one sign.
_WORD = r"[a-z\d_+/-]++(?:[.,][a-z\d_+/-]++)*+=*+|[^\W\da-z_]++|\S"
_TERM = lazy_regex(rf"(?=\w)(?P<moment>{DATE}|{TIME}|{AGE})|{_WORD}", re.IGNORECASE)
# Trying each word as a moment is slow, and most lines can be seen to have none.
_PLAIN_TERM = re.compile(_WORD, re.IGNORECASE)
_AGE_IN_WORDS = lazy_regex(rf"(?:(?<![a-z])|(?![ -~]))(?:{AGE_IN_WORDS})")  # Where a term may start.
_FIGURE = re.compile(r"\d")


class Edit(NamedTuple):
    """One of the lines is None if a whole line came or went. Otherwise `was` and `now` are one term of each."""

    old: Line | None
    new: Line | None
    was: str = ""
    now: str = ""
    before: str = ""  # What stands before the term,
    after: str = ""  # and after it.
    shape: str = ""  # The line without its figures and replaced terms, which is the same on pages of one template.
    position: int = 0  # Of the term.
    is_swap: bool = False  # Of teasers that came, went or moved as a whole.
    is_same_file: bool | None = None  # Of an asset with a new query. None if the crawl cannot tell.

    @property
    def line(self) -> Line:
        line = self.new or self.old
        assert line
        return line

    @property
    def is_in_query(self) -> bool:
        return bool(self.was) and self.before.endswith(("=", "?"))

    @property
    def is_of_asset(self) -> bool:
        return self.line.kind in (Kind.PICTURE, Kind.RESOURCE)


def edits_between(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Edit]:
    had = _teasers(old)
    has = _teasers(new)
    whole = {teaser for teaser, texts in (had | has).items() if had.get(teaser, texts) == texts}
    for edit in _edits(old, new):
        is_swap = edit.line.teaser in whole and (edit.old is None or edit.old.teaser in whole)
        yield edit._replace(is_swap=True) if is_swap else edit


def _teasers(lines: Sequence[Line]) -> dict[Teaser, set[str]]:
    texts = defaultdict[Teaser, set[str]](set)
    for line in lines:
        if line.teaser and line.is_text:
            texts[line.teaser].add(_timeless(line.text))
    return texts


def _edits(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Edit]:
    # Text is matched apart from the rest, so that a link that comes or goes cannot throw it out of step.
    for is_text in (True, False):
        left = [line for line in old if line.is_text == is_text]
        right = [line for line in new if line.is_text == is_text]
        for one, other in _pairs(left, right):
            if not (one and other):
                yield Edit(one, other)
            elif one.text != other.text:
                yield from _replacements(one, other)


def shape_of(line: Line) -> str:
    return _shape(line.text)


@lru_cache(1024)  # A line is asked about at several steps, and a template's lines are on every page.
def _shape(text: str) -> str:
    return " ".join(_PLAIN_TERM.findall(text) if _is_plain(text) else map(_masked, _TERM.finditer(text)))


@lru_cache(1024)
def _is_plain(text: str) -> bool:
    """Whether it has no figure and no moment."""
    return not (_FIGURE.search(text) or _AGE_IN_WORDS.search(text.lower()))


def _terms(text: str) -> list[re.Match[str]]:
    return list((_PLAIN_TERM if _is_plain(text) else _TERM).finditer(text))


def stretches(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[Stretch]:
    """How to turn one into the other, from end to end."""
    head = _shared(left, right)
    tail = _shared(left[head:][::-1], right[head:][::-1])
    old = left[head : len(left) - tail]
    new = right[head : len(right) - tail]
    middle: Sequence[Stretch] = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_LINES**2:
        middle = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((action, head + a, head + b, head + c, head + d) for action, a, b, c, d in middle),
        ("equal", len(left) - tail, len(left), len(right) - tail, len(right)),
    ]


def _pairs(old: list[Line], new: list[Line]) -> Iterator[tuple[Line | None, Line | None]]:
    if len(old) == len(new) and all(map(_is_alike, old, new)):
        yield from zip(old, new, strict=True)
        return
    for _, old_start, old_end, new_start, new_end in stretches(*_outlines(old, new)):
        left = old[old_start:old_end]
        right = new[new_start:new_end]
        if len(left) == len(right):
            yield from zip(left, right, strict=True)
        else:
            yield from ((line, None) for line in left)
            yield from ((None, line) for line in right)


def _is_alike(old: Line, new: Line) -> bool:
    return old.text == new.text or shape_of(old) == shape_of(new)


def _outlines(old: list[Line], new: list[Line]) -> list[list[str]]:
    """What to match lines by: their text, or if the other side lacks that, their shape."""
    sides = [[(line, _timeless(line.text)) for line in lines] for lines in (old, new)]
    shared = {text for _, text in sides[0]} & {text for _, text in sides[1]}
    return [[text if text in shared else shape_of(line) for line, text in side] for side in sides]


def _timeless(text: str) -> str:
    """Or else a column of ages that all grew would be matched out of step."""
    return _TERM.sub(lambda term: "#" if term["moment"] else term[0], text) if _FIGURE.search(text) else text


def _replacements(old: Line, new: Line) -> list[Edit]:
    left = _terms(old.text)
    right = _terms(new.text)
    if old.kind != new.kind or len(left) != len(right) or _indent(old) != _indent(new):
        return [Edit(old, None), Edit(None, new)]
    pairs = list(zip(left, right, strict=True))
    shape = " ".join(_masked(was) if was[0] == now[0] else "#" for was, now in pairs)
    text = new.text
    return [
        Edit(old, new, was[0], now[0], text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT], shape, index)
        for index, (was, now) in enumerate(pairs)
        if was[0] != now[0]
        for start, end in [now.span()]
    ]


def _indent(line: Line) -> str:
    return line.text.removesuffix(line.text.lstrip())


def _masked(term: re.Match[str]) -> str:
    return "#" if term.lastgroup or _FIGURE.search(term[0]) else term[0]


def _shared(left: Sequence[Hashable], right: Sequence[Hashable]) -> int:
    unequal = (index for index, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(unequal, min(len(left), len(right)))
