"""A crawler's output against the generator's triples."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat

from rorqual.lab.orca.node import Node
from rorqual.lab.orca.rdf import DCAT, DCT, SD

Pattern = tuple[object, object, object]  # None matches any term.


@dataclass(frozen=True)
class NodeScore:
    type: str
    entrance: str
    expected: int
    found: int


@dataclass(frozen=True)
class Completeness:
    """A ratio is None when there is nothing to divide by."""

    micro_recall: float | None
    macro_recall: float | None
    recall_by_type: dict[str, float | None]
    precision: float | None
    expected: int
    found: int
    unexpected: int
    set_aside: int
    unreadable_lines: int
    nodes: list[NodeScore]


class Scorer:
    """Takes the output a line at a time. A triple counts once, however many graphs hold it."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._portals = tuple(f"{node.origin}/" for node in nodes if node.kind == "ckan")
        # A match uses up one entry, or one `a dcat:Dataset` would stand for every dataset of every portal.
        self._waiting: dict[Pattern, list[Node]] = {}
        for node in reversed(nodes):
            for triple in node.expected:
                self._waiting.setdefault(_pattern(triple), []).append(node)
        self._seen: set[pyoxigraph.Triple] = set()
        self._found: Counter[Node] = Counter()
        self._unexpected = 0
        self._set_aside = 0
        self._unreadable = 0

    def add(self, line: bytes) -> int:
        """How many expected triples this line of N-Quads or N-Triples is the first to give."""
        try:
            quads = list(pyoxigraph.parse(line, RdfFormat.N_QUADS))
        except SyntaxError:
            self._unreadable += 1
            return 0
        return sum(map(self._claim, quads))

    def completeness(self) -> Completeness:
        scores = [
            NodeScore(each.kind, each.entrance.value, len(each.expected), self._found[each]) for each in self._nodes
        ]
        recalls = [score.found / score.expected for score in scores if score.expected]
        types = dict.fromkeys(score.type for score in scores)
        found = self._found.total()
        return Completeness(
            micro_recall=_pooled_recall(scores),
            macro_recall=fmean(recalls) if recalls else None,
            recall_by_type={name: _pooled_recall([each for each in scores if each.type == name]) for name in types},
            precision=_ratio(found, found + self._unexpected),
            expected=sum(score.expected for score in scores),
            found=found,
            unexpected=self._unexpected,
            set_aside=self._set_aside,
            unreadable_lines=self._unreadable,
            nodes=scores,
        )

    def _claim(self, quad: Quad) -> bool:
        if quad.triple in self._seen:
            return False
        self._seen.add(quad.triple)
        subject, predicate, value = quad.triple
        shapes = [(first, predicate, last) for last in (value, None) for first in (subject, None)]
        for shape in shapes:
            if waiting := self._waiting.get(shape):
                self._found[waiting.pop()] += 1
                return True
        # A document that is read twice gives its blank nodes again under new labels, which invents nothing.
        if _pattern((subject, predicate, value)) in self._waiting or _is_about_a_server(quad, self._portals):
            self._set_aside += 1
        else:
            self._unexpected += 1
        return False


def completeness_of(nodes: Sequence[Node], lines: Iterable[bytes]) -> Completeness:
    scorer = Scorer(nodes)
    for line in lines:
        scorer.add(line)
    return scorer.completeness()


def _pattern(triple: Iterable[object]) -> Pattern:
    subject, predicate, value = (None if _is_anonymous(term) else term for term in triple)
    return subject, predicate, value


def _is_anonymous(term: object) -> bool:
    """A blank node, or an IRI made to stand for one: a label does not hold from one update to the next."""
    if isinstance(term, NamedNode):
        return term.value.startswith("urn:") or "/.well-known/genid/" in term.value
    return isinstance(term, BlankNode)


def _is_about_a_server(quad: Quad, portals: tuple[str, ...]) -> bool:
    """True of a service description, and of what a portal says of itself and its datasets."""

    def starts(term: object, prefixes: tuple[str, ...]) -> bool:
        return isinstance(term, NamedNode) and term.value.startswith(prefixes)

    if starts(quad.predicate, (SD,)) or starts(quad.object, (SD,)):
        return True
    if portals and _is_anonymous(quad.subject) and starts(quad.predicate, (DCAT, DCT)):
        return True
    return starts(quad.subject, portals) or starts(quad.graph_name, portals)


def _pooled_recall(scores: Sequence[NodeScore]) -> float | None:
    return _ratio(sum(score.found for score in scores), sum(score.expected for score in scores))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
