"""From a query's tree to tantivy's queries."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from tantivy import FieldType, Occur, Query

from rorqual.views.indexes.search import schema
from rorqual.views.indexes.search.labels import wanted_labels
from rorqual.views.indexes.search.schema import SCHEMA
from rorqual.views.indexes.search.syntax import MOST_TERMS, All, Filter, Node, Not, Period, Some, Words, words_in
from rorqual.views.indexes.search.words import NO_STEMMER, UNSPACED, terms_of

_ADDRESS_SCORE = 100.0  # The page at a typed URL comes before those that mention it.
_LONGEST_UNSPACED_WORD = 3


def query_for(tree: Node, stemmers: Sequence[str], stemmed_by: Callable[[str], Query] | None = None) -> Query:
    """Each document meets the words as its own language stems them. `stemmed_by` replaces the ranking of keywords."""
    texts = [words.text for words in words_in(tree, negated=True)]
    alike: dict[object, list[str]] = {}
    for stemmer in stemmers:
        alike.setdefault(tuple(tuple(terms_of(text, stemmer)) for text in texts), []).append(stemmer)
    queries = []
    for same in alike.values():
        query = stemmed_by(same[0]) if stemmed_by else _ranked(tree, same[0])
        queries.append(within(query, any_of(label(f"stemmer:{each}") for each in same)) if len(alike) > 1 else query)
    return any_of(queries)


def relaxed(tree: Node) -> Node | None:
    """For when nothing has all the words: any of them will do. Phrases, filters, AND and NOT still hold."""
    if isinstance(tree, All) and tree.is_explicit:
        return None
    parts = tree.parts if isinstance(tree, All) else (tree,)
    loose = [part for part in parts if isinstance(part, Words) and not part.is_quoted and not part.in_title]
    pieces = tuple(dict.fromkeys(piece for words in loose for piece in _pieces(words)))
    return All((Some(pieces), *(part for part in parts if part not in loose))) if len(pieces) > 1 else None


def label(name: str) -> Query:
    return Query.term_query(SCHEMA, "labels", name, "basic")


def within(query: Query, *filters: Query) -> Query:
    musts = [query, *(Query.const_score_query(each, 0.0) for each in filters)]
    return Query.boolean_query([(Occur.Must, each) for each in musts])


def _pieces(words: Words) -> list[Words]:
    """Without spaces, where words end is not known; most have two letters."""
    if len(UNSPACED.findall(words.text)) <= _LONGEST_UNSPACED_WORD:
        return [words]
    return [Words(" ".join(pair)) for pair in itertools.pairwise(terms_of(words.text, NO_STEMMER)[:MOST_TERMS])]


def _ranked(tree: Node, stemmer: str) -> Query:
    query = matching(tree, stemmer)
    wanted = list(words_in(tree))
    if not wanted:  # Then the prior alone gives the order.
        return Query.const_score_query(query, 1.0)
    if len(wanted) == 1:
        return query
    in_a_row = in_fields([term for words in wanted for term in terms_of(words.text, stemmer)], schema.NEARNESS)
    return Query.boolean_query([(Occur.Must, query), (Occur.Should, in_a_row)])


def matching(node: Node, stemmer: str) -> Query:
    match node:
        case Words(text, in_title):
            query = in_fields(terms_of(text, stemmer), {"title": 1.0} if in_title else schema.WEIGHTS)
            if in_title or " " in text or not ("." in text or "://" in text):
                return query
            return any_of([query, Query.const_score_query(label(wanted_labels("url", text)[0]), _ADDRESS_SCORE)])
        case Filter(kind, value):
            return Query.const_score_query(within(*map(label, wanted_labels(kind, value))), 0.0)
        case Period(after, before):
            period = Query.range_query(SCHEMA, "time", FieldType.Float, after, before, include_lower=after is None)
            return Query.const_score_query(period, 0.0)
        case Some(parts):
            return any_of(matching(part, stemmer) for part in parts)
    parts = node.parts if isinstance(node, All) else (node,)
    musts = [matching(part, stemmer) for part in parts if not isinstance(part, Not)]
    clauses = [(Occur.Must, each) for each in musts or [Query.const_score_query(Query.all_query(), 0.0)]]
    return Query.boolean_query(
        clauses + [(Occur.MustNot, matching(part.part, stemmer)) for part in parts if isinstance(part, Not)]
    )


def in_fields(terms: Sequence[str], weights: dict[str, float]) -> Query:
    def in_field(name: str) -> Query:
        if len(terms) == 1:
            return Query.term_query(SCHEMA, name, terms[0], "freq")
        return Query.phrase_query(SCHEMA, name, list(terms[:MOST_TERMS]))

    return any_of(Query.boost_query(in_field(name), weight) for name, weight in weights.items() if terms)


def any_of(queries: Iterable[Query]) -> Query:
    some = list(queries)
    return some[0] if len(some) == 1 else Query.boolean_query([(Occur.Should, each) for each in some])
