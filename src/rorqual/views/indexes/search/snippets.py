"""The passage of a text that shows the most of a query.

Stemming a whole text would take too long, so a pattern finds the words that start right, and only those are stemmed.
"""

import itertools
import math
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rorqual.views.indexes.search.documents import OwnFields
from rorqual.views.indexes.search.words import NO_STEMMER, SIGNS, UNSPACED, terms_of

LENGTH = 220

_LEAD = 50
_MOST_SEARCHED = 300_000
_MOST_TRIED = 300
_MOST_FOUND = 25
_MOST_WANTED = 20
_MOST_HEADINGS = 200
_RARITY = 0.5  # A word that the page has four times as often tells half as much about the place.
_IN_HEADING = 2
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_DOUBLE = re.compile("(?<=s)s|(?<=[ao])e|(?<=f)[fil]")  # The second half of what may be one letter in the text.
_SPACES = re.compile(r"\s+")

Spans = tuple[tuple[int, int], ...]
_Section = tuple[int, int, str]


class _Occurrence(NamedTuple):
    start: int
    end: int
    wanted: int


class _Plain(dict[int, str]):
    """One letter for each, so that places in the text stay as they are."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        terms = terms_of(letter, NO_STEMMER) if letter.isalnum() else ()
        plain = terms[0][0] if terms else letter
        self[code] = plain
        return plain


_PLAIN = _Plain()


class Snippets:
    def __init__(self, wanted: Sequence[str]) -> None:
        self._wanted = list(dict.fromkeys(wanted))[:_MOST_WANTED]
        self._patterns: dict[str, list[tuple[re.Pattern[str], list[str]]]] = {}
        self._terms: dict[tuple[str, str], list[str]] = {}

    def of(self, page: OwnFields, stemmer: str) -> tuple[str, Spans, _Section | None]:
        """The snippet, the places of the wanted words in it, and the section that they are in."""
        text = page.text[:_MOST_SEARCHED]
        sections = page.sections
        found = self._find(text, stemmer, sections)
        if not found and page.description:
            text = page.description
            sections = []
            found = self._find(text, stemmer, sections)
        best, section = _best_run(found, sections)
        start, end = _passage(text, best)
        snippet = "…" if start else ""
        spans = list[tuple[int, int]]()
        done = start
        for each in found:
            if each.start >= start and done < each.end <= end:
                snippet += _SPACES.sub(" ", text[done : each.start])
                first = spans.pop()[0] if spans and each.start <= done else len(snippet)
                snippet += _SPACES.sub(" ", text[max(done, each.start) : each.end])
                spans.append((first, len(snippet)))
                done = each.end
        snippet += _SPACES.sub(" ", text[done:end]).rstrip() + ("…" if end < len(text) else "")
        return snippet, tuple(spans), section

    def _find(self, text: str, stemmer: str, sections: Sequence[_Section]) -> list[_Occurrence]:
        if stemmer not in self._patterns:
            self._patterns[stemmer] = [(_pattern(each, stemmer), terms_of(each, stemmer)) for each in self._wanted]
        plain = (text if text.isascii() else _BEYOND_ASCII.sub(lambda run: run[0].translate(_PLAIN), text)).lower()

        def places(pattern: re.Pattern[str], terms: list[str], first: int, last: int) -> Iterator[tuple[int, int]]:
            for match in itertools.islice(pattern.finditer(plain, first, last + LENGTH), _MOST_TRIED):
                start, end = match.span()
                if start >= last:
                    return
                key = text[start:end], stemmer
                if key not in self._terms:
                    self._terms[key] = terms_of(*key)
                edge = plain[max(0, start - 1) : start + 1]
                if self._terms[key] == terms and not (start and edge.isalnum() and not UNSPACED.search(edge)):
                    yield start, end

        patterns = self._patterns[stemmer]
        found = [list(itertools.islice(places(*each, 0, len(plain)), _MOST_FOUND)) for each in patterns]
        # A common word uses up its number early in the text, so it is looked for again where it would count most.
        rarest = min((spans for spans in found if 0 < len(spans) < _MOST_FOUND), key=len, default=[])
        likely = [(max(0, start - _LEAD), end + _LEAD) for start, end in rarest]
        likely += [(start, end) for start, end, _ in sections[:_MOST_HEADINGS]]
        for each, spans in zip(patterns, found, strict=True):
            if len(spans) == _MOST_FOUND:
                spans.extend([place for span in likely if span[1] > spans[-1][1] for place in places(*each, *span)])
        return sorted({_Occurrence(*place, number) for number, spans in enumerate(found) for place in spans})


def _pattern(text: str, stemmer: str) -> re.Pattern[str]:
    pairs = zip(terms_of(text, NO_STEMMER), terms_of(text, stemmer), strict=False)
    return re.compile(r"[\W_]{0,20}".join(itertools.starmap(_word_pattern, itertools.islice(pairs, 100))))


def _word_pattern(word: str, stem: str) -> str:
    if UNSPACED.match(word):
        return word
    start = os.path.commonprefix([word, stem]) or word[0]  # noqa: RUF071 - these are no paths
    if not word.isascii():
        return re.escape(start) + r"[^\W_]{0,60}"
    for sign, name in SIGNS.items():
        if word.endswith(name) and word != name:
            return f"{re.escape(word.removesuffix(name))}(?:{re.escape(sign)}|{name})"
    start = start[:-1] if len(start) > 3 else start  # `study` and `studies` part before their stem's end.
    return re.escape(_DOUBLE.split(start)[0]) + r"[a-z0-9\xad]{0,130}"


def _best_run(found: Sequence[_Occurrence], sections: Sequence[_Section]) -> tuple[list[_Occurrence], _Section | None]:
    """The earliest that fits a snippet and has the most of the wanted words. Rare ones and headings count more."""
    weights = {wanted: count**-_RARITY for wanted, count in Counter(each.wanted for each in found).items()}
    starts = [start for start, _, _ in sections]
    numbers = [bisect_right(starts, each.start) for each in found]
    best: tuple[list[_Occurrence], _Section | None] = [], None
    most = 0.0
    for index, (each, number) in enumerate(zip(found, numbers, strict=True)):
        section = sections[number - 1] if number else None
        following = found[index + 1 : min(index + 12, bisect_right(numbers, number))]
        run = [each, *(other for other in following if other.end <= each.start + LENGTH - _LEAD)]
        in_heading = {other.wanted for other in run if section and other.start < section[1]}
        shown = {other.wanted for other in run}
        worth = math.fsum(weights[wanted] * (_IN_HEADING if wanted in in_heading else 1) for wanted in shown)
        if worth > most:
            best = run, section
            most = worth
    return best


def _passage(text: str, run: Sequence[_Occurrence]) -> tuple[int, int]:
    """Cut at spaces where there are any."""
    if len(text) <= LENGTH:
        return 0, len(text)
    first = run[0].start if run else 0
    last = max((each.end for each in run), default=0)
    start = max(0, first - _LEAD)
    if start:
        start = text.rfind("\n", start, first) + 1 or text.find(" ", start, first) + 1 or start
    end = max(last, start + LENGTH)
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", max(last, end - 30), end + 1)
    return start, end if space < 0 else space
