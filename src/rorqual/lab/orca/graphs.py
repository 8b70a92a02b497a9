"""The shape of the web: which node links to which, where a crawl starts, and the graph inside a node."""

import math
from collections import deque
from collections.abc import Sequence
from random import Random

from rorqual.lab.orca.settings import OrcaSettings

_FORBIDDEN_LINKS = {("ckan", "dereferencing")}


def draw_node_types(settings: OrcaSettings, random: Random) -> list[str]:
    types = settings.node_types
    return types + random.choices(types, [settings.weights[name] for name in types], k=settings.nodes - len(types))


def grow_node_graph(types: Sequence[str], degree: int, random: Random) -> list[list[int]]:
    """The targets of each node, by preferential attachment. `types` begins with one node of each type."""

    def may_link(source: int, target: int) -> bool:
        return source != target and (types[source], types[target]) not in _FORBIDDEN_LINKS

    founders = range(len(set(types)))
    targets = [[target for target in founders if may_link(source, target)] for source in founders]
    # One more than the in-degree, or a node with no link to it could never gain one.
    weights = [1 + sum(node in each for each in targets) for node in founders]
    for node in range(len(founders), len(types)):
        outward = (degree + random.randrange(2)) // 2
        chosen = _draw_distinct([each for each in range(node) if may_link(node, each)], weights, outward, random)
        sources = _draw_distinct(
            [each for each in range(node) if may_link(each, node)], weights, degree - outward, random
        )
        targets.append(chosen)
        weights.append(1 + len(sources))
        for target in chosen:
            weights[target] += 1
        for source in sources:
            targets[source].append(node)
    return targets


def select_seeds(targets: Sequence[Sequence[int]]) -> list[int]:
    """Nodes from which all are reachable. A later seed replaces the earlier ones that it reaches."""
    seeds: list[int] = []
    reached: set[int] = set()
    for start in range(len(targets)):
        if start not in reached:
            found = {start}
            queue = deque([start])
            while queue:
                fresh = set(targets[queue.popleft()]) - found
                found |= fresh
                queue.extend(fresh)
            seeds = [seed for seed in seeds if seed not in found] + [start]
            reached |= found
    return seeds


def draw_size(settings: OrcaSettings, random: Random) -> int:
    """A node's triples: log-uniform over a range of `size_spread` to 1, with `triples` as the mean."""
    spread = settings.size_spread
    if spread == 1:
        return settings.triples
    least = settings.triples * math.log(spread) / (spread - 1)
    return max(round(least * math.pow(spread, random.random())), 1)


def grow_resource_graph(size: int, degree: int, random: Random) -> list[tuple[int, int]]:
    """`size` distinct pairs of subject and object, in which every resource is reachable from resource 0."""
    edges: list[tuple[int, int]] = []
    ends = [0]  # A resource is here once for each of its edges, so a uniform draw goes by degree.
    resource = 0
    while len(edges) < size:
        resource += 1
        count = min(random.randint(1, 2 * degree), resource, size - len(edges))
        neighbours: dict[int, None] = {}
        while len(neighbours) < count:
            neighbours[random.choice(ends)] = None
        for position, neighbour in enumerate(neighbours):
            is_inward = position == 0 or random.random() < (count / 2 - 1) / (count - 1)
            edges.append((neighbour, resource) if is_inward else (resource, neighbour))
            ends += (neighbour, resource)
    return edges


def _draw_distinct(candidates: list[int], weights: Sequence[int], count: int, random: Random) -> list[int]:
    # The first to finish in a race of exponential clocks: weighted draws without replacement.
    return sorted(candidates, key=lambda each: random.expovariate(weights[each]))[:count]
