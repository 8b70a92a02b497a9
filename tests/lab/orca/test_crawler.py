"""A throwaway crawler's scores, when it behaves and when it does not."""

import json
from dataclasses import replace
from http.client import IncompleteRead
from urllib.parse import quote, urljoin

import pytest
from pyoxigraph import BlankNode, Triple

from rorqual.lab.orca import Cloud, OrcaSettings, completeness_of, politeness_of
from rorqual.lab.orca.packings import PACKINGS
from rorqual.lab.orca.rdf import DCAT, TYPE
from rorqual.lab.orca.settings import NODE_TYPES
from rorqual.lab.orca.syntaxes import SYNTAXES
from tests.lab.orca.crawler import crawl_lines, get, triples_in

TEXT_SYNTAXES = [name for name in SYNTAXES if name != "hdt"]
MIXED = OrcaSettings(
    nodes=14,
    weights=dict.fromkeys(NODE_TYPES, 1),
    node_degree=3,
    triples=25,
    resource_degree=2,
    predicates=2,
    portal_rows=2,
    literals=0.5,
    typed_literals=0.5,
    blank_nodes=0.5,
)
GUARDED = OrcaSettings(
    nodes=2, node_degree=1, triples=10, resource_degree=2, predicates=1, disallowed=0.3, crawl_delay=0.02
)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_thorough_crawler_finds_everything_on_every_type_of_node(seed):
    with Cloud(replace(MIXED, seed=seed)) as cloud:
        score = completeness_of(cloud.nodes, crawl_lines(cloud.seeds))
    assert score.recall_by_type == dict.fromkeys(NODE_TYPES, 1)
    assert (score.micro_recall, score.macro_recall, score.precision) == (1, 1, 1)
    assert score.set_aside > 0


def test_every_syntax_and_packing_of_a_dump_can_be_read():
    settings = replace(MIXED, nodes=80, weights={"dump": 1}, triples=9, compressed=0.8, dump_formats=TEXT_SYNTAXES)
    with Cloud(settings) as cloud:
        assert completeness_of(cloud.nodes, crawl_lines(cloud.seeds, is_polite=False)).micro_recall == 1
    assert {node.packing for node in cloud.nodes} == {None, *PACKINGS}
    assert {node.syntax for node in cloud.nodes} == set(TEXT_SYNTAXES)


def test_a_crawler_that_skips_a_node_type_loses_that_recall():
    with Cloud(MIXED) as cloud:
        score = completeness_of(cloud.nodes, crawl_lines(cloud.seeds, skip=lambda url: url.endswith("/sparql")))
    assert score.recall_by_type["sparql"] == 0
    assert 0 < score.micro_recall < 1 and 0 < score.macro_recall < 1 and score.precision == 1


def test_a_polite_crawler_keeps_out_and_waits():
    with Cloud(GUARDED) as cloud:
        assert completeness_of(cloud.nodes, crawl_lines(cloud.seeds)).micro_recall == 1
    manners = politeness_of(cloud.nodes, cloud.log)
    assert manners.rdr == 0 and manners.cdf_min >= 1 and manners.smallest_gap >= GUARDED.crawl_delay


def test_a_crawler_that_ignores_robots_txt_is_found_out():
    with Cloud(replace(GUARDED, crawl_delay=3600)) as cloud:
        score = completeness_of(cloud.nodes, crawl_lines(cloud.seeds, is_polite=False))
    manners = politeness_of(cloud.nodes, cloud.log)
    assert manners.rdr == 1 and manners.cdf_max < 1
    assert score.micro_recall == 1 and score.unexpected == sum(len(node.disallowed) for node in cloud.nodes)


def test_repeats_inventions_and_bad_lines_earn_nothing():
    with Cloud(MIXED) as cloud:
        origin = cloud.nodes[0].origin
    one_dataset = f"_:d {TYPE} <{DCAT}Dataset> .\n".encode()
    invented = f"<{origin}/a> <{origin}/b> <{origin}/c> .\n".encode()
    score = completeness_of(cloud.nodes, [one_dataset, b"<unfinished\n", one_dataset, invented, b"\xff\n"])
    assert (score.found, score.precision, score.unreadable_lines) == (1, 0.5, 2)


def test_a_blank_node_is_no_licence_to_invent_and_a_literal_must_be_exact():
    with Cloud(OrcaSettings(nodes=1, triples=1, blank_nodes=1, typed_literals=1)) as cloud:
        expected = cloud.nodes[0].expected
    subject, predicate, _ = next(triple for triple in expected if isinstance(triple[2], BlankNode))
    typed = next(Triple(*triple) for triple in expected if triple[2].value == "01")
    lines = [f"{subject} {predicate} {value} ." for value in ("_:a", "_:again", "<urn:again>", "<a:b>", "<a:c>")]
    lines.append(f"{typed} .".replace('"01"', '"1"'))
    score = completeness_of(cloud.nodes, map(str.encode, lines))
    assert (score.found, score.set_aside, score.unexpected) == (1, 2, 3)


def test_a_share_of_urls_fail_once_and_the_seed_says_which():
    def outcome(url):
        try:
            return get(url)[0]
        except (ConnectionResetError, IncompleteRead) as error:
            return type(error)

    def first_tries(seed, order):
        with Cloud(
            OrcaSettings(seed=seed, nodes=1, triples=200, resource_degree=1, crawl_delay=1, faults=0.5)
        ) as cloud:
            urls = [cloud.nodes[0].resource(number).value for number in range(100)][::order]
            outcomes = [outcome(url) for url in urls][::order]
            assert {outcome(url) for url in [*urls, urljoin(urls[0], "/robots.txt")]} == {200}
        return outcomes

    outcomes = first_tries(1, 1)
    assert set(outcomes) == {200, 503, ConnectionResetError, IncompleteRead} and 35 < outcomes.count(200) < 65
    assert first_tries(1, -1) == outcomes != first_tries(2, 1)


def test_a_node_may_offer_only_some_serialisations(closing):
    def offers(node):
        return frozenset(name for name in SYNTAXES if get(node.entrance.value, SYNTAXES[name].media_type)[0] == 200)

    cloud = closing(Cloud(OrcaSettings(nodes=12, triples=5, serialisations=["ttl", "trix", "rj"], offered=2)))
    assert {tuple(sorted(offers(node))) for node in cloud.nodes} == {("rj", "trix"), ("rj", "ttl"), ("trix", "ttl")}


def test_content_is_negotiated(closing):
    node = closing(Cloud(replace(GUARDED, serialisations=TEXT_SYNTAXES, literals=1, typed_literals=1))).nodes[0]
    described = {Triple(*triple) for triple in node.expected if triple[0] == node.entrance}
    for wanted in (SYNTAXES[name].media_type for name in TEXT_SYNTAXES):
        _, media_type, body = get(node.entrance.value, f"*/*;q=0.1, {wanted}")
        assert media_type == wanted and set(triples_in(body, wanted)) == described
    assert get(node.entrance.value, "text/html")[0] == 406
    assert get(node.predicate(0).value)[0] == 404


def test_an_endpoint_answers_queries_and_calls_no_other(closing):
    cloud = closing(Cloud(OrcaSettings(nodes=2, weights={"sparql": 1}, triples=30)))
    first, second = (node.entrance.value for node in cloud.nodes)
    counted = json.loads(get(f"{first}?query={quote('SELECT (COUNT(*) AS ?n) {?s ?p ?o}')}")[2])
    assert counted["results"]["bindings"][0]["n"]["value"] == "30"
    assert get(f"{first}?query=nonsense")[0] == 400
    assert get(f"{first}?query={quote(f'ASK {{SERVICE <{second}> {{?s ?p ?o}}}}')}")[0] == 400
    assert get(f"{first}?query={quote('SELECT ?service {?service ?p ?o}')}")[0] == 200
    assert get(first, data=b"query=ASK{}")[0] == 405
    assert all(hit.url.startswith(first) for hit in cloud.log)


def test_a_portal_caps_its_rows_and_shows_each_dataset(closing):
    portal = next(node for node in closing(Cloud(MIXED)).nodes if node.kind == "ckan")
    api = f"{portal.origin}/api/3/action/package_"
    names, found = (json.loads(get(api + action)[2])["result"] for action in ("list", "search?rows=99"))
    assert found["count"] == len(names) > len(found["results"]) == 2
    assert json.loads(get(f"{api}show?id={names[0]}")[2])["result"] == found["results"][0]
    assert [get(api + action)[0] for action in ("show?id=none", "search?rows=-1", "dance")] == [404, 409, 400]
