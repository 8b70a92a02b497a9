"""Answering a query by its meaning and its words together.

Ranks would make a poor match of words count as much as a good match of meaning, so scores are added instead.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tantivy import Query, Searcher

from rorqual.views.indexes.search import languages, queries, schema, syntax
from rorqual.views.indexes.search.documents import OwnFields, key_of
from rorqual.views.indexes.search.finder import Finder, ScoredPage, SearchRequest
from rorqual.views.indexes.search.hits import Hits
from rorqual.views.indexes.search.questions import question_in
from rorqual.views.indexes.search.snippets import Snippets, Spans
from rorqual.views.indexes.semantic.encoder import Encoder, Vector
from rorqual.views.indexes.semantic.nearness import Nearness

MOST_HITS = 200
# What the best match of words adds, where meaning gives from 0 to 1. Chosen on the tuning half of the benchmarks.
_QUESTION_WEIGHT = 0.5
_KEYWORD_WEIGHT = 1.5
_EXACT = 10.0  # This puts a page before all that are only near.
_ALL_COMPARED = 1000  # If the conditions leave no more pages than this, the graphs are not needed.
_NAME = re.compile(r"\w(_|\.|::|/)\w|^_|[a-z][A-Z]|[^\W\d]\d|\w(\+\+|#)|^[^a-z]*[A-Z]{2}[^a-z]*$")


class _Candidate(NamedTuple):
    key: int
    page: ScoredPage


class _ByWords(NamedTuple):
    found: list[_Candidate]
    weight: float
    exact: int = 0  # How many of the first stay before all other pages.


class SemanticFinder(Finder):
    def __init__(self, searcher: Searcher, encoder: Encoder, nearness: Callable[[Vector], Nearness]) -> None:
        super().__init__(searcher)
        self._encoder = encoder
        self._nearness = nearness

    def find(self, request: SearchRequest) -> Hits:
        """Here a word that no page has is seldom a slip, so it stays if the model knows it."""
        corrected = request.tree and self.speller.corrected(request.query, request.tree, self._encoder.knows)
        if corrected and (hits := self._answer(request._replace(tree=syntax.parse(corrected)))).total:
            return replace(hits, corrected=corrected)
        return self._answer(request)

    def _answer(self, request: SearchRequest) -> Hits:
        tree = request.tree
        wanted = list(syntax.words_in(tree)) if tree else []
        if not (tree and wanted and self.documents):
            return super()._answer(request)
        conditions = (*_conditions(tree), *request.filters)
        allowed = queries.query_for(syntax.All(conditions), self._stemmers) if conditions else Query.all_query()
        nearness = self._nearness(self._encoder.query(" ".join(words.text for words in wanted)))
        by_words = self._by_words(request, tree, wanted)
        ranked = _ranked(by_words, self._by_meaning(allowed, nearness, request.fold), nearness)
        if request.fold:
            firsts = {page.kin: page for page in reversed(ranked)}
            ranked = [page for page in ranked if firsts[page.kin] is page]
        else:
            ranked = [page._replace(kin=None) for page in ranked]
        ranked = ranked[:MOST_HITS]
        telling = [each.text for each in wanted if not self._is_stop_word(each)]
        exact = Snippets([words.text for words in wanted])
        near = _PassageSnippets(telling, nearness)
        shown = ranked[request.offset : request.offset + request.limit]
        is_strict = all(part in conditions for part in _parts(tree))
        hits = (self._hit(allowed, page, exact if is_strict or page.score >= _EXACT else near) for page in shown)
        return Hits(tuple(hits), len(ranked), relaxed=bool(ranked) and not is_strict)

    def _by_words(self, request: SearchRequest, tree: syntax.Node, wanted: list[syntax.Words]) -> _ByWords:
        def best(typed: syntax.Node) -> list[_Candidate]:
            query = queries.query_for(syntax.All((typed, *request.filters)), self._stemmers)
            return self._candidates(query, MOST_HITS)

        names = [words for words in wanted if _NAME.search(words.text)]
        weight = _KEYWORD_WEIGHT if names else _QUESTION_WEIGHT  # A model makes little of a name.
        if question := question_in(tree, self._stemmers):
            query = queries.query_for(tree, self._stemmers, partial(question.query, self._searcher, request.filters))
            pages, _ = self._best(query, MOST_HITS, "question_boost")
            return _ByWords(self._identified(self._rescored(pages, tree, question)), weight)
        if found := best(tree):
            is_name = len(wanted) == 1 or names == wanted
            return _ByWords(found, _KEYWORD_WEIGHT, len(found) if is_name else 1)
        looser = queries.relaxed(tree)
        return _ByWords(best(looser) if looser else [], weight)

    def _by_meaning(self, allowed: Query, nearness: Nearness, fold: bool) -> list[_Candidate]:
        """Their scores are yet to be worked out."""
        _, count = self._best(allowed, 1, "boost")
        if count <= _ALL_COMPARED:
            return self._candidates(allowed, count)
        found: list[_Candidate] = []
        for keys in nearness.rings():
            near = queries.within(Query.term_set_query(schema.SCHEMA, "key", keys), allowed)
            found += self._candidates(near, len(keys))
            if len({each.page.kin if fold else each.key for each in found}) >= MOST_HITS:
                break
        return found

    def _candidates(self, query: Query, limit: int) -> list[_Candidate]:
        pages, _ = self._best(query, limit, "boost")
        return self._identified(pages)

    def _identified(self, pages: Sequence[ScoredPage]) -> list[_Candidate]:
        kins = self._searcher.fast_field_values("kin", [page.address for page in pages])
        rows = zip(self._keys(pages), kins, pages, strict=True)
        return [_Candidate(int(key or 0), page._replace(kin=int(kin or 0))) for key, kin, page in rows]

    def _is_stop_word(self, words: syntax.Words) -> bool:
        return any(languages.is_stop_word(words.text, stemmer) for stemmer in self._stemmers)


class _PassageSnippets(Snippets):
    """From the passage that is nearest in meaning, whether or not it has any of the words."""

    def __init__(self, wanted: Sequence[str], nearness: Nearness) -> None:
        super().__init__(wanted)
        self._nearness = nearness

    def of(self, page: OwnFields, stemmer: str) -> tuple[str, Spans, tuple[int, int, str] | None]:
        best = self._nearness.of([key_of(page.url)]).get(key_of(page.url))
        if best is None or not (passage := page.text[best.start : best.end].strip()):
            return super().of(page, stemmer)
        snippet, highlights, _ = super().of(page._replace(text=passage, sections=[], description=None), stemmer)
        number = bisect_right([start for start, _, _ in page.sections], best.start)
        return snippet, highlights, page.sections[number - 1] if number else None


def _parts(tree: syntax.Node) -> tuple[syntax.Node, ...]:
    return tree.parts if isinstance(tree, syntax.All) and not tree.is_explicit else (tree,)


def _conditions(tree: syntax.Node) -> list[syntax.Node]:
    """All but the bare words, which only say what is meant."""
    return [part for part in _parts(tree) if not isinstance(part, syntax.Words) or part.is_quoted or part.in_title]


def _ranked(by_words: _ByWords, by_meaning: Sequence[_Candidate], nearness: Nearness) -> list[ScoredPage]:
    pages = dict([*by_meaning, *by_words.found])
    likeness = {key: each.score for key, each in nearness.of(list(pages)).items()}
    # Each model has a range of its own, so the scale runs from the last that could be a hit to the best.
    leading = sorted(set(likeness.values()), reverse=True)[:MOST_HITS] or [0.0]
    spread = leading[0] - leading[-1] or 1.0
    scores = {key: (score - leading[-1]) / spread for key, score in likeness.items()}
    for place, (key, page) in enumerate(by_words.found):
        share = page.score / (by_words.found[0].page.score or 1.0)
        meaning = scores.get(key, 0.0)
        scores[key] = (_EXACT + max(meaning, 0.0) if place < by_words.exact else meaning) + by_words.weight * share
    return [pages[key]._replace(score=scores[key]) for key in sorted(scores, key=lambda key: (-scores[key], key))]
