"""The collection's own words, to correct and to complete what is typed."""

import itertools
import os
import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from tantivy import Query, Searcher

from rorqual.views.indexes.search import languages, schema, syntax
from rorqual.views.indexes.search.labels import wanted_labels
from rorqual.views.indexes.search.words import UNSPACED, terms_of

_CORRECTABLE = re.compile(r"[^\W\d]{4,40}")  # A shorter word, or one with digits, is near too many others.
_BETWEEN_WORDS = re.compile(r"([-?!.,;:]+)")  # As in `foreign-key` and `os.path.join`.
_LAST_WORD = re.compile(r"(?<!\w)\w{2,40}\Z")
_IN_FILTER = re.compile(r"(?i)(?<!\w)(site|(file)?type|lang|language|after|before): ?\S*\Z")
_TWO_SLIPS_FROM = 8  # Letters.
_MOST_CORRECTED = 5
_MOST_COMPARED = 2000
_MOST_COMPLETIONS = 8


class Speller:
    def __init__(self, searcher: Searcher, stemmers: Sequence[str]) -> None:
        self._searcher = searcher
        self._stemmers = stemmers

    def corrected(self, query: str, tree: syntax.Node, is_word: Callable[[str], bool] | None = None) -> str | None:
        """The query with each word that no page has replaced by the nearest, or None if nothing changes.

        `is_word` tells which of them are right all the same.
        """
        typed = [each.text for each in syntax.words_in(tree) if not (each.is_quoted or self._is_address(each.text))]
        pieces = {text: _BETWEEN_WORDS.split(text) for text in typed if " " not in text}
        words = dict.fromkeys(filter(_CORRECTABLE.fullmatch, itertools.chain(*pieces.values())))
        unknown = [word for word in words if not (self._is_known(word) or (is_word and is_word(word)))]
        better = {word: nearest for word in unknown[:_MOST_CORRECTED] if (nearest := self._nearest(word.lower()))}
        changes = {text: "".join(better.get(each, each) for each in parts) for text, parts in pieces.items()}
        return syntax.with_words_replaced(query, changes) if better else None

    def completions(self, query: str) -> list[str]:
        """The query with its last word completed, the commonest first."""
        query = unicodedata.normalize("NFC", query)
        last = len(query) <= syntax.MOST_CHARACTERS and _LAST_WORD.search(query)
        if not last or last[0] in ("AND", "OR", "NOT") or _IN_FILTER.search(query):
            return []
        start = last[0].lower()
        words = self._searcher.terms_with_prefix("spellings", start, limit=4 * _MOST_COMPLETIONS)
        live = (word for word, _ in words if self._is_live(word))
        return [query + word.removeprefix(start) for word in itertools.islice(live, _MOST_COMPLETIONS)]

    def _is_address(self, text: str) -> bool:
        """With a letter changed, it would be another's."""
        is_home_page = "." in text and self._searcher.doc_freq("labels", wanted_labels("url", text)[0]) > 0
        return is_home_page or "/" in text or "@" in text

    def _is_known(self, word: str) -> bool:
        if UNSPACED.search(word) or any(languages.is_stop_word(word, stemmer) for stemmer in self._stemmers):
            return True
        return any(
            all(self._searcher.doc_freq(field, term) for term in terms_of(word, stemmer))
            for stemmer in self._stemmers
            for field in schema.WEIGHTS
        )

    def _nearest(self, word: str) -> str | None:
        """The commonest of those one slip away, or else of those two away that start alike."""
        counts = {each: count for each in _slips(word) if (count := self._searcher.doc_freq("spellings", each))}
        alike = self._searcher.terms_with_prefix("spellings", word[:2], limit=_MOST_COMPARED)
        counts |= {each: count for each, count in alike if _is_within(1, word, each)}
        near = sorted(counts, key=lambda each: (-counts[each], each))
        further = (each for each, _ in alike if len(word) >= _TWO_SLIPS_FROM and _is_within(2, word, each))
        return next(filter(self._is_live, itertools.chain(near, further)), None)

    def _is_live(self, word: str) -> bool:
        """tantivy lists the words of a deleted page until it merges that page's segment."""
        query = Query.term_query(schema.SCHEMA, "spellings", word, "basic")
        return bool(self._searcher.search(query, 1, count=False).hits)


def _slips(word: str) -> Iterator[str]:
    """With a letter dropped, swapped, added or changed, where that changes the first two."""
    letters = {*string.ascii_lowercase, *word}
    for cut in 0, 1:
        head = word[:cut]
        tail = word[cut:]
        yield head + tail[1:]
        yield head + tail[1] + tail[0] + tail[2:]
        yield from (head + letter + rest for letter in letters for rest in (tail, tail[1:]))


def _is_within(slips: int, one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > slips or len(set(one) ^ set(other)) > 2 * slips:
        return False
    if one == other or not slips:
        return one == other
    same = len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are no paths
    one = one[same:]
    other = other[same:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(slips - 1, *pair) for pair in rests)
