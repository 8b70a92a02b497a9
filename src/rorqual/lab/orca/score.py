"""A crawler's output against the generator's triples, and its manners from the servers' log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import pyoxigraph
from pyoxigraph import BlankNode, NamedNode, Quad, RdfFormat

from rorqual.lab.log import Hit, conduct_of
from rorqual.lab.orca.node import Node
from rorqual.lab.orca.rdf import DCAT, DCT, SD, Triple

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


@dataclass(frozen=True)
class Politeness:
    requests: int
    rdr: float | None
    cdf_min: float | None
    cdf_mean: float | None
    cdf_max: float | None
    smallest_gap: float | None


def completeness_of(nodes: Sequence[Node], lines: Iterable[bytes]) -> Completeness:
    """`lines` are N-Quads or N-Triples. A triple counts once, however many graphs hold it."""
    wanted = {_pattern(triple) for node in nodes for triple in node.expected}
    portals = tuple(f"{node.origin}/" for node in nodes if node.kind == "ckan")
    matches: Counter[Pattern] = Counter()
    tally: Counter[str] = Counter()
    seen: set[pyoxigraph.Triple] = set()
    for line in lines:
        try:
            quads = list(pyoxigraph.parse(line, RdfFormat.N_QUADS))
        except SyntaxError:
            tally["unreadable"] += 1
            continue
        for quad in quads:
            if quad.triple in seen:
                continue
            seen.add(quad.triple)
            subject, predicate, value = quad.triple
            shapes = [(first, predicate, last) for last in (value, None) for first in (subject, None)]
            if pattern := next((shape for shape in shapes if shape in wanted), None):
                matches[pattern] += 1
                tally["right"] += 1
            else:
                tally["aside" if _is_about_a_server(quad, portals) else "unexpected"] += 1
    scores = [NodeScore(node.kind, node.entrance.value, len(node.expected), _claim(node, matches)) for node in nodes]
    recalls = [score.found / score.expected for score in scores if score.expected]
    types = dict.fromkeys(score.type for score in scores)
    return Completeness(
        micro_recall=_pooled_recall(scores),
        macro_recall=fmean(recalls) if recalls else None,
        recall_by_type={name: _pooled_recall([each for each in scores if each.type == name]) for name in types},
        precision=_ratio(tally["right"], tally["right"] + tally["unexpected"]),
        expected=sum(score.expected for score in scores),
        found=sum(score.found for score in scores),
        unexpected=tally["unexpected"],
        set_aside=tally["aside"],
        unreadable_lines=tally["unreadable"],
        nodes=scores,
    )


def politeness_of(nodes: Sequence[Node], log: Sequence[Hit]) -> Politeness:
    by_port: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in log:
        if hit.target != "/robots.txt":  # A crawler cannot know the delay before it has read this.
            by_port[hit.host.rpartition(":")[2]].append(hit)
    trespasses, factors, gaps = 0, [], []
    for node in nodes:
        hits = by_port[node.origin.rpartition(":")[2]]
        trespasses += len(node.disallowed & {hit.target for hit in hits})
        if (gap := conduct_of(hits).smallest_gap) is not None:
            gaps.append(gap)
        if node.crawl_delay and len(hits) > 1:
            starts = [hit.started for hit in hits]
            factors.append((max(starts) - min(starts)) / (len(starts) - 1) / node.crawl_delay)
    return Politeness(
        requests=len(log),
        rdr=_ratio(trespasses, sum(len(node.disallowed) for node in nodes)),
        cdf_min=min(factors, default=None),
        cdf_mean=fmean(factors) if factors else None,
        cdf_max=max(factors, default=None),
        smallest_gap=min(gaps, default=None),
    )


def _pattern(triple: Triple) -> Pattern:
    subject, predicate, value = (None if isinstance(term, BlankNode) else term for term in triple)
    return subject, predicate, value


def _claim(node: Node, matches: Counter[Pattern]) -> int:
    """Uses up the matches, or one `a dcat:Dataset` would stand for every dataset of every portal."""
    found = 0
    for pattern in map(_pattern, node.expected):
        if matches[pattern]:
            matches[pattern] -= 1
            found += 1
    return found


def _is_about_a_server(quad: Quad, portals: tuple[str, ...]) -> bool:
    """True of a service description, and of what a portal says of itself and its datasets."""

    def starts(term: object, prefixes: tuple[str, ...]) -> bool:
        return isinstance(term, NamedNode) and term.value.startswith(prefixes)

    if starts(quad.predicate, (SD,)) or starts(quad.object, (SD,)):
        return True
    if portals and isinstance(quad.subject, BlankNode) and starts(quad.predicate, (DCAT, DCT)):
        return True
    return starts(quad.subject, portals) or starts(quad.graph_name, portals)


def _pooled_recall(scores: Sequence[NodeScore]) -> float | None:
    return _ratio(sum(score.found for score in scores), sum(score.expected for score in scores))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
