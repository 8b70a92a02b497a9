"""The generators keep the promises that the score rests on."""

from dataclasses import replace
from random import Random

import pytest

from rorqual.lab.orca import PRESETS, Cloud
from rorqual.lab.orca.graphs import draw_node_types, draw_size, grow_node_graph, grow_resource_graph, select_seeds


def reachable(starts, edges):
    reached = set(starts)
    while fresh := {target for source, target in edges if source in reached} - reached:
        reached |= fresh
    return reached


@pytest.mark.parametrize("degree", [1, 2, 5, 20])
def test_the_node_graph_has_its_degree_and_is_reachable_from_its_seeds(degree):
    random = Random(degree)
    types = draw_node_types(PRESETS["data-web"], random)
    targets = grow_node_graph(types, degree, random)
    edges = [(source, target) for source, linked in enumerate(targets) for target in linked]
    seeds = select_seeds(targets)
    assert len(set(types)) == 5 and len(set(edges)) == len(edges)
    assert len(edges) / len(types) == pytest.approx(degree, rel=0.15)
    assert ("ckan", "dereferencing") not in {(types[source], types[target]) for source, target in edges}
    assert reachable(seeds, edges) == set(range(100))
    assert all(reachable([seed], edges) & set(seeds) == {seed} for seed in seeds)


@pytest.mark.parametrize(("size", "degree"), [(1, 1), (50, 1), (1000, 6), (1000, 9), (30, 100)])
def test_every_resource_is_reachable_from_the_entrance(size, degree):
    edges = grow_resource_graph(size, degree, Random(size))
    assert len(set(edges)) == size
    assert reachable([0], edges) == {end for edge in edges for end in edge}


def test_sizes_spread_and_keep_their_mean():
    settings = replace(PRESETS["efficiency"], size_spread=100)
    random = Random(1)
    sizes = [draw_size(settings, random) for _ in range(10_000)]
    assert max(sizes) / min(sizes) == pytest.approx(100, rel=0.05)
    assert sum(sizes) / len(sizes) == pytest.approx(settings.triples, rel=0.05)
    with Cloud(replace(settings, nodes=5)) as cloud:
        assert len({len(node.expected) for node in cloud.nodes}) == 5


def test_all_but_the_ports_follows_from_the_seed():
    def content(seed):
        with Cloud(replace(PRESETS["data-web"], seed=seed, nodes=8, triples=40)) as cloud:
            assert {len(node.expected) for node in cloud.nodes if node.kind != "ckan"} == {40}
            text = "\n".join(" ".join(map(str, triple)) for node in cloud.nodes for triple in node.expected)
        for node in cloud.nodes:
            text = text.replace(f"{node.origin}/", f"{node.number}/")
        return text

    assert content(1) == content(1) != content(2)
