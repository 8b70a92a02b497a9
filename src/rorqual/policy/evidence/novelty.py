"""Whether a page brings anything that its host has not shown before: words, figures, pictures or files."""

import base64
import itertools
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rorqual.model.passages import Passages, TextRun
from rorqual.policy.evidence.incidentals import WORD, pictures_of, without_the_moment, words_of_url
from rorqual.policy.evidence.shapes import MONTHS

_BITS = 1 << 17
_MOST_BITS_SET = _BITS // 5  # Past this too much would seem known, so the memory starts afresh.
_NEAR_A_LINK = 2  # Runs of text.
_WEEKS = 53

_CALENDAR_WORD = re.compile(rf"(?:{MONTHS}|mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"(?<![\w.,:])\d++(?:[.,:]\d++)*+(?![a-z]*+\d)")
_DATE = re.compile(
    r"\b\d{4}[./-]\d\d?[./-]\d\d?\b|\b\d\d?[./-]\d\d?[./-]\d{4}\b"
    rf"|\b(?:\d\d?\W{{1,3}})?\d\d?(?:\.|st|nd|rd|th)? (?:{MONTHS})|\b(?:{MONTHS}|week)[a-z]{{0,6}}\.? \d\d?\b"
)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|epub|csv|zip|gz|mp[34]|ogg|jpe?g|png|gif|webp)$", re.IGNORECASE)


class News(NamedTuple):
    words: bool
    figures: bool
    files: bool  # Pictures, or links to downloads.
    only_counts_on: bool  # Its figures have grown by as much as the last page's had, as in "Showing 81 to 100".


class Novelty:
    """Remembers each thing that a page has shown as one bit."""

    def __init__(self, saved: str | None = None) -> None:
        self._bits = bytearray(zlib.decompress(base64.b85decode(saved))) if saved else bytearray()
        self._last_figures = ""
        self._last_numbers: list[int] = []
        self._last_steps: list[int] = []

    def saved(self) -> str | None:
        return base64.b85encode(zlib.compress(self._bits, 1)).decode() if self._bits else None

    def take(self, url: str, passages: Passages, fetched: float, *, may_be_a_list: bool) -> News:
        """What the page's own URL says is no news, nor are dates and the time of the request."""
        if not self._bits or int.from_bytes(self._bits).bit_count() > _MOST_BITS_SET:
            self._bits = bytearray(_BITS // 8)
        echoes = words_of_url(url)
        words = [_words_in(text, echoes) for text in {run.text for run in passages.runs}]
        files = pictures_of(passages).union(filter(_FILE.search, passages.links))
        figures = dict(_figures_in(passages.runs, url, fetched))
        if may_be_a_list:
            facts = list(_away_from_links(passages.runs, figures))
        else:
            # A few small figures soon recur, but seldom after the same ones.
            of_page = " ".join(figures.values())
            facts = [f"{self._last_figures}, {of_page}"] if of_page else []
            self._last_figures = of_page[:200]
        counts_on = self._counts_on(" ".join(figures.values()))
        return News(self._add_all(words), self._add_all(facts), self._add_all(list(files)), counts_on)

    def _counts_on(self, figures: str) -> bool:
        numbers = [int(each) for each in re.findall(r"\d{1,18}", re.sub("[.,]", "", figures[:200]))]
        steps = [now - last for now, last in zip(numbers, self._last_numbers, strict=False)]
        is_steady = steps == self._last_steps
        self._last_numbers = numbers
        self._last_steps = steps
        return is_steady

    def _add_all(self, texts: list[str]) -> bool:
        has_new = False
        for text in filter(None, texts):
            byte, bit = divmod(zlib.crc32(text.encode(errors="replace")) % _BITS, 8)
            has_new |= not self._bits[byte] >> bit & 1
            self._bits[byte] |= 1 << bit
        return has_new


def _words_in(text: str, echoes: set[str]) -> str:
    words = (word for word in WORD.findall(text) if word.isalpha() and word not in echoes)
    return " ".join(word for word in words if not _CALENDAR_WORD.fullmatch(word))


def _figures_in(runs: Sequence[TextRun], url: str, fetched: float) -> Iterator[tuple[int, str]]:
    """For each run that has figures of its own: its place, and those figures."""
    found = {
        place: _FIGURE.findall(_DATE.sub("", without_the_moment(run.text, fetched)))
        for place, run in enumerate(runs)
        if not run.is_control and _DIGIT.search(run.text)
    }
    echoes = _numbers_around(url)
    if _has_a_months_days(runs):
        echoes.update(map(str, range(_WEEKS + 1)))
    for place, figures in found.items():
        if own := [figure for figure in figures if (figure.lstrip("0") or "0") not in echoes]:
            yield place, " ".join(own)


def _numbers_around(url: str) -> set[str]:
    """A page of a series names its neighbours too."""
    numbers = re.findall(r"\d{1,18}", url.split("/", 3)[-1])
    numbers += [part for each in numbers if len(each) in (6, 8) for part in (each[:4], each[4:6], each[6:]) if part]
    return {str(int(number) + step) for number in numbers for step in (-1, 0, 1)}


def _has_a_months_days(runs: Sequence[TextRun]) -> bool:
    numbers = {word.lstrip("0") for run in runs if _DIGIT.search(run.text) for word in run.text.split()}
    return numbers.issuperset(map(str, range(1, 29))) and not numbers.issuperset(map(str, range(32, 40)))


def _away_from_links(runs: Sequence[TextRun], figures: dict[int, str]) -> Iterator[str]:
    """Each figure with what precedes it. A price or a count beside a link belongs to the page that is linked."""
    for place, of_run in figures.items():
        around = runs[max(0, place - _NEAR_A_LINK) : place + _NEAR_A_LINK + 1]
        if of_run.count(" ") >= 2 or not any(run.is_control for run in around):
            label = figures.get(place - 1) or " ".join(filter(str.isalpha, WORD.findall(runs[place - 1].text)[-1:]))
            yield from (" ".join(pair) for pair in itertools.pairwise([label, *of_run.split()]))
