"""A query in plain language. Its answer seldom has all its words, so the telling ones and their nearness decide."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tantivy import Occur, Query, Searcher

from rorqual.views.indexes.search import languages, queries, schema
from rorqual.views.indexes.search.syntax import All, Node, Words, words_in
from rorqual.views.indexes.search.words import NO_STEMMER, UNSPACED, terms_of

_FEWEST_WORDS = 4  # Fewer, as in `point in time`, are keywords, unless they start like a question.
_ASKING = re.compile("(?i)(how|what|why|where|which|who|when)(['\u2019]s)?")
_VAGUE = frozenset(
    terms_of("best find get give happen know let make need put see take tell thing use want way", "english")
)
_VAGUE_WEIGHT = 0.5
_MOST_PAIRED = 8
# These bound the time in a large index. The commonest words and pairs are put off first, as they tell the least.
_MOST_MATCHES = 150_000
_MOST_PAIR_MATCHES = 30_000


class _Term(NamedTuple):
    stems: list[str]  # `pg_dump` has two.
    pages: int  # How many have it, at most.
    weight: float  # 0 for a stop word.


class _Clause(NamedTuple):
    pages: int  # The most that it has to be looked for in.
    query: Query


class _Clauses(NamedTuple):
    afforded: list[Query]
    left_out: list[Query]


class PlainQuestion(NamedTuple):
    words: tuple[Words, ...]
    telling: tuple[Words, ...]
    conditions: tuple[Node, ...]  # Phrases, operators and filters, which hold as in any query.

    def query(self, searcher: Searcher, filters: Sequence[Node], stemmer: str) -> Query:
        """For all pages. In a large index, it has only the rarer words and pairs."""
        words, phrases = self._clauses(searcher, stemmer)
        some = queries.any_of(words.afforded)
        query = Query.boolean_query([(Occur.Must, some), *((Occur.Should, phrase) for phrase in phrases.afforded)])
        conditions = (*self.conditions, *filters)
        return queries.within(query, queries.matching(All(conditions), stemmer)) if conditions else query

    def remainder(self, searcher: Searcher, pages: Query, stemmer: str) -> Query:
        """What `query` leaves out of the score, for a few pages."""
        words, phrases = self._clauses(searcher, stemmer)
        query = Query.const_score_query(pages, 0.0)
        for clause in *words.left_out, *phrases.left_out:  # One by one, as tantivy would run a union over all pages.
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, clause)])
        return query

    def _clauses(self, searcher: Searcher, stemmer: str) -> tuple[_Clauses, _Clauses]:
        terms = [self._term(searcher, words, stemmer) for words in self.words]
        rarest = sorted((term for term in terms if term.weight), key=lambda term: (-term.weight, term.pages))
        fewest = next((term.pages for term in rarest if term.pages), 0)  # One word that some page has must stay.
        words = _divided([_in_fields(term) for term in rarest], max(_MOST_MATCHES, fewest))
        return words, _divided(sorted(_phrases(terms), key=lambda clause: clause.pages), _MOST_PAIR_MATCHES)

    def _term(self, searcher: Searcher, words: Words, stemmer: str) -> _Term:
        stems = terms_of(words.text, stemmer)
        pages = min((searcher.doc_freq("body", stem) for stem in stems), default=0)
        if words not in self.telling:
            return _Term(stems, pages, 0.0)
        return _Term(stems, pages, _VAGUE_WEIGHT if _VAGUE.issuperset(stems) else 1.0)


def question_in(tree: Node | None, stemmers: Sequence[str]) -> PlainQuestion | None:
    """None for keywords. A query that asks for something exactly is keywords too, unless it starts like a question."""
    if not isinstance(tree, All) or tree.is_explicit:
        return None
    words = tuple(words_in(tree))
    loose = [each for each in words if not (each.is_quoted or each.in_title)]
    conditions = tuple(part for part in tree.parts if part not in loose)
    if not loose or any(UNSPACED.search(each.text) for each in loose):
        return None
    is_asked = words[0] in loose and words[0] in tree.parts and _ASKING.fullmatch(words[0].text)
    if not is_asked and (len(words) < _FEWEST_WORDS or any(words_in(All(conditions)))):
        return None
    # Capitals among small letters mark a name, such as WHERE or IT.
    is_shouted = all(each.text.isupper() for each in loose)
    plain = [
        each for each in loose if is_shouted or not each.text.isupper() or len(terms_of(each.text, NO_STEMMER)[0]) == 1
    ]
    by_language = ([each for each in plain if languages.is_stop_word(each.text, stemmer)] for stemmer in stemmers)
    stop_words = max(by_language, key=len, default=[])
    telling = tuple(each for each in words if each not in stop_words)
    return PlainQuestion(words, telling, conditions) if stop_words and telling else None


def _divided(clauses: Sequence[_Clause], most_pages: int) -> _Clauses:
    count = bisect_right(list(itertools.accumulate(each.pages for each in clauses)), most_pages)
    return _Clauses([each.query for each in clauses[:count]], [each.query for each in clauses[count:]])


def _in_fields(term: _Term) -> _Clause:
    return _Clause(term.pages, Query.boost_query(queries.in_fields(term.stems, schema.QUESTION_WEIGHTS), term.weight))


def _phrases(terms: Sequence[_Term]) -> Iterator[_Clause]:
    def phrase(parts: Sequence[_Term], slop: int, weight: float) -> _Clause:
        stems: list[str | tuple[int, str]] = [stem for part in parts for stem in part.stems]
        query = Query.phrase_query(schema.SCHEMA, "body", stems, slop)
        return _Clause(min(part.pages for part in parts), Query.boost_query(query, weight))

    terms = [term for term in terms if term.stems]
    if len(terms) > 1:
        yield phrase(terms, 0, 1.0)  # It may be a pasted title or error message.
    telling = [term for term in terms if term.weight == 1][:_MOST_PAIRED]
    yield from (phrase(pair, *schema.NEIGHBOURS) for pair in itertools.pairwise(telling))
    yield from (phrase(pair, *schema.PAIRS) for pair in itertools.combinations(telling, 2))
