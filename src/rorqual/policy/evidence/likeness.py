"""What a page that may be a view has of its own.

It is compared with its subject, and with a *sibling*: another page of its shape, which shows what is mere template.
"""

import itertools
import re
from enum import Enum
from typing import NamedTuple

from rorqual.model.passages import Passages
from rorqual.policy.evidence.incidentals import WORD, pictures_of, without_the_moment, words_of_url
from rorqual.policy.evidence.shapes import MONTHS

_SENTENCE = 6  # Words.
_ROW_OF_LINKS = 3  # A block with so many is a row of a list, whatever else it says.
_REMARK = 8  # Phrases, such as those of "Reply to Ada" or "Sorted by price".
_PROSE = 10  # Phrases.
_TABLE = 25  # Figures.

Phrase = tuple[str, ...]  # Three words in a row, or all of a shorter block.


class Sample(NamedTuple):
    url: str
    time: float
    passages: Passages


class Likeness(Enum):
    REDIRECT = "a redirect to the subject, or to the page that links to it"
    PRINT = "the subject's text, without its menus"
    COPY = "the subject's text, and no more"
    SAME = "the subject's text, which its sibling has too"
    BLANK = "nothing but the template"
    REVISION = "mostly the subject's text"
    ROWS = "a list of links, with their dates and remarks"
    FIGURES = "a few dates and figures of its own"
    PARTICULARS = "a few words of its own"
    CONTENT = "text, figures or pictures of its own"


class _Text:
    def __init__(self, sample: Sample, left_out: set[str]) -> None:
        self.phrases: set[Phrase] = set()  # Outside links.
        self.prose: set[Phrase] = set()
        self.unlisted: set[Phrase] = set()  # In blocks without links.
        self.all_phrases: set[Phrase] = set()
        self.words: set[str] = set()
        self.figures: set[str] = set()  # Outside lists of links.
        self.pictures = pictures_of(sample.passages)
        for _, group in itertools.groupby(sample.passages.runs, lambda run: run.block):
            runs = list(group)
            links = [run.text for run in runs if run.is_control]
            text = without_the_moment(" ".join(run.text for run in runs if not run.is_control), sample.time)
            words = _words(text, left_out)
            phrases = _phrases(words)
            self.words.update(words)
            self.phrases |= phrases
            self.all_phrases.update(phrases, *(_phrases(_words(link, left_out)) for link in links))
            if len(links) < _ROW_OF_LINKS and sum(map(str.isalpha, words)) >= _SENTENCE:
                self.prose.update(phrase for phrase in phrases if "".join(phrase).isalpha())
            if not links:
                self.unlisted |= phrases
                self.figures.update(filter(str.isdecimal, words))


def likeness(sample: Sample, subject: Sample, sibling: Sample, siblings_subject: str) -> Likeness:
    # A heading such as "History of Puffin" is template too.
    titles = words_of_url(subject.url) | words_of_url(siblings_subject)
    page, original, template = (_Text(each, titles) for each in (sample, subject, sibling))
    if page.pictures - original.pictures - template.pictures:
        return Likeness.CONTENT
    own = page.phrases - template.all_phrases
    new = own - original.all_phrases
    new_words = page.words - original.words - template.words - words_of_url(sample.url)
    particular = original.phrases - template.all_phrases
    if len(particular) < _PROSE:
        particular = original.all_phrases - template.all_phrases
    if particular:
        repeats_subject = 2 * len(particular & page.all_phrases) >= len(particular)
    else:
        repeats_subject = subject.url == siblings_subject
    has_new_figure = any(map(str.isdecimal, _words_in(new) - original.words))
    if repeats_subject and len(new) <= _REMARK and not (new_words or has_new_figure):
        if len(own - new) < _PROSE:
            return Likeness.SAME
        return Likeness.PRINT if 3 * len(sample.passages.links) < len(subject.passages.links) else Likeness.COPY
    if not own:
        return Likeness.BLANK
    if len(page.figures - original.words - template.words) >= _TABLE:
        return Likeness.CONTENT
    new_prose = len(new & page.prose)
    if new_prose < _PROSE:
        if own.isdisjoint(page.unlisted):
            return Likeness.ROWS
        has_words = any(word.isalpha() and not re.match(MONTHS, word) for word in _words_in(new) & new_words)
        return Likeness.PARTICULARS if has_words else Likeness.FIGURES
    return Likeness.REVISION if new_prose < len(own - new) else Likeness.CONTENT


def is_same_page(one: Sample, other: Sample) -> bool:
    """But for a remark, such as a count of visitors."""
    first, second = (_Text(each, set()) for each in (one, other))
    differences = len(first.all_phrases ^ second.all_phrases)
    return first.pictures == second.pictures and differences <= min(_REMARK, len(first.all_phrases) // 20)


def _words(text: str, left_out: set[str]) -> list[str]:
    return [word for word in WORD.findall(text) if word not in left_out]


def _phrases(words: list[str]) -> set[Phrase]:
    if len(words) < 3:
        return {tuple(words)} if words else set()
    return set(zip(words, words[1:], words[2:], strict=False))


def _words_in(phrases: set[Phrase]) -> set[str]:
    return set(itertools.chain.from_iterable(phrases))
