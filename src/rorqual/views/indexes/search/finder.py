"""Answering a query from one state of the index, with duplicates folded."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tantivy import DocAddress, Query, Searcher

from rorqual.model.errors import UsageError
from rorqual.model.units import format_moment
from rorqual.views.indexes.search import languages, queries, schema, syntax
from rorqual.views.indexes.search.hits import Hit, Hits
from rorqual.views.indexes.search.questions import PlainQuestion, question_in
from rorqual.views.indexes.search.snippets import Snippets
from rorqual.views.indexes.search.spelling import Speller

_FIRST_LOOK = 400
_MOST_RESCORED = 100
_COUNTED_EXACTLY = 2000
_LONGEST_HEADING = 500
_LONGEST_PART = 10_000


class SearchRequest(NamedTuple):
    query: str
    tree: syntax.Node | None
    filters: tuple[syntax.Node, ...]
    limit: int
    offset: int
    fold: bool


class ScoredPage(NamedTuple):
    score: float
    address: DocAddress
    kin: int | None = None


def request_for(
    query: str,
    limit: int,
    offset: int,
    fold: bool,
    period: tuple[float | None, float | None],
    **filters: str | None,
) -> SearchRequest:
    for name, number in ("limit", limit), ("offset", offset):
        if not isinstance(number, int) or number < 0:
            raise UsageError(f"The {name} is {number!r}; give a whole number, 0 or more.")
    nodes: list[syntax.Node] = [
        syntax.Filter(kind, value[: syntax.MOST_CHARACTERS].encode(errors="replace").decode())
        for kind, value in filters.items()
        if value
    ]
    if period != (None, None):
        nodes.append(syntax.Period(*period))
    tree = syntax.parse(query)
    return SearchRequest(query, tree, tuple(nodes) if tree or not query.strip() else (), limit, offset, fold)


class Finder:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self.documents = searcher.num_docs
        self._stemmers = sorted(name.partition(":")[2] for name, _ in searcher.terms_with_prefix("labels", "stemmer:"))
        self._has_duplicates = searcher.doc_freq("labels", schema.SHARED) > 0
        self.speller = Speller(searcher, self._stemmers)

    @property
    def searcher(self) -> Searcher:
        return self._searcher

    def find(self, request: SearchRequest) -> Hits:
        if request.tree and (corrected := self.speller.corrected(request.query, request.tree)):
            hits = self._answer(request._replace(tree=syntax.parse(corrected)))
            if hits.total:
                return replace(hits, corrected=corrected)
        return self._answer(request)

    def all_hits(self, request: SearchRequest) -> Iterator[Hit]:
        """From `request.offset` on. Each part ranks all before it again, so the parts grow."""
        while hits := self.find(request):
            yield from hits
            offset = request.offset + len(hits)
            request = request._replace(offset=offset, limit=min(offset, _LONGEST_PART))

    def _answer(self, request: SearchRequest) -> Hits:
        if request.tree and (question := question_in(request.tree, self._stemmers)):
            return self._ask(request, request.tree, question)
        hits = self._find(request, request.tree)
        if not hits.total and request.tree and (looser := queries.relaxed(request.tree)):
            hits = self._find(request, looser)
            return replace(hits, relaxed=hits.total > 0)
        return hits

    def _find(self, request: SearchRequest, typed: syntax.Node | None) -> Hits:
        parts = (typed, *request.filters) if typed else request.filters
        if not parts or not self.documents:
            return Hits()
        tree = syntax.All(parts) if len(parts) > 1 else parts[0]
        query = queries.query_for(tree, self._stemmers)
        matches, total = self._matches(query, request.offset + request.limit, request.fold, "boost")
        return Hits(self._shown(request, query, matches, syntax.words_in(tree)), total)

    def _ask(self, request: SearchRequest, tree: syntax.Node, question: PlainQuestion) -> Hits:
        """The rarer words choose the best pages, and all the words give their order."""
        query = queries.query_for(tree, self._stemmers, partial(question.query, self._searcher, request.filters))
        wanted = max(_MOST_RESCORED, request.offset + request.limit)
        matches, total = self._matches(query, wanted, request.fold, "question_boost")
        matches[:_MOST_RESCORED] = self._rescored(matches[:_MOST_RESCORED], tree, question)
        return Hits(self._shown(request, query, matches, question.telling), total, relaxed=total > 0)

    def _rescored(self, matches: list[ScoredPage], tree: syntax.Node, question: PlainQuestion) -> list[ScoredPage]:
        """Scores only rise, so these stay ahead of the other matches."""
        keys = self._keys(matches)
        pages = Query.term_set_query(schema.SCHEMA, "key", keys)
        remainder = queries.query_for(tree, self._stemmers, partial(question.remainder, self._searcher, pages))
        found, _ = self._best(remainder, len(keys), "question_boost")
        gains = {key: match.score for key, match in zip(self._keys(found), found, strict=True)}
        rescored = (
            each._replace(score=each.score + gains.get(key, 0)) for key, each in zip(keys, matches, strict=True)
        )
        return sorted(rescored, key=lambda match: -match.score)

    def _keys(self, matches: Iterable[ScoredPage]) -> list[int | float | None]:
        return self._searcher.fast_field_values("key", [match.address for match in matches])

    def _shown(
        self, request: SearchRequest, query: Query, matches: list[ScoredPage], wanted: Iterable[syntax.Words]
    ) -> tuple[Hit, ...]:
        snippets = Snippets([words.text for words in wanted])
        shown = matches[request.offset : request.offset + request.limit]
        return tuple(self._hit(query, match, snippets) for match in shown)

    def _matches(self, query: Query, wanted: int, fold: bool, boost: str) -> tuple[list[ScoredPage], int]:
        """`boost` is the field that scales each score."""
        if fold and self._has_duplicates:
            return self._folded(query, wanted, boost)
        return self._best(query, wanted, boost)

    def _best(self, query: Query, limit: int, boost: str) -> tuple[list[ScoredPage], int]:
        """Equal scores are in the order of the index, so a longer list starts with the shorter."""
        result = self._searcher.search(query, max(1, min(limit, self.documents)), weight_by_field=boost)
        return [ScoredPage(*hit) for hit in result.hits], result.count  # type: ignore[attr-defined]

    def _folded(self, query: Query, wanted: int, boost: str) -> tuple[list[ScoredPage], int]:
        limit = max(_FIRST_LOOK, 2 * wanted)
        while True:
            matches, count = self._best(query, limit, boost)
            kins = self._searcher.fast_field_values("kin", [match.address for match in matches])
            firsts = dict(zip(reversed(kins), reversed(matches), strict=True))
            best = [firsts[kin]._replace(kin=int(kin or 0)) for kin in dict.fromkeys(kins)]
            if len(matches) == count:
                return best, len(best)
            if len(best) >= wanted:
                return best, max(len(best), count - self._surplus(query, count))
            limit *= 2 * wanted // len(best) + 1

    def _surplus(self, query: Query, count: int) -> int:
        """How many matches folding takes away."""
        shared = queries.within(query, queries.label(schema.SHARED))
        if count <= _COUNTED_EXACTLY:
            kins = [kin for kin, _ in self._searcher.search(shared, count, order_by_field="kin").hits]
            return len(kins) - len(set(kins))
        counts = self._searcher.aggregate(
            shared, {"all": {"value_count": {"field": "kin"}}, "distinct": {"cardinality": {"field": "kin"}}}
        )
        return max(0, round(counts["all"]["value"] - counts["distinct"]["value"]))

    def _hit(self, query: Query, match: ScoredPage, snippets: Snippets) -> Hit:
        address = match.address
        duplicates = 0
        if match.kin is not None and self._searcher.doc_freq("kin", match.kin) > 1:
            of_kin = queries.within(query, Query.term_query(schema.SCHEMA, "kin", match.kin, "basic"))
            result = self._searcher.search(of_kin, 1, order_by_field="preference")
            address = result.hits[0][1]
            duplicates = result.count - 1  # type: ignore[attr-defined]
        page = schema.fields_in(self._searcher.doc(address))
        snippet, highlights, section = snippets.of(page, languages.stemmer_for(languages.tag_of(page.language)))
        start, end, fragment = section or (0, 0, "")
        place = page.text[start:end][:_LONGEST_HEADING] or None, page.url + fragment
        facts = format_moment(page.time), page.content_type, page.language, page.source, page.gatherer
        return Hit(page.url, page.title, round(match.score, 4), snippet, highlights, *facts, duplicates, *place)
