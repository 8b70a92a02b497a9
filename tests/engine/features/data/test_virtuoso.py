"""What goes into a real Virtuoso comes out equal."""

import random
import sys

import pytest

from tests.engine.features.data.virtuoso import virtuoso
from tests.helpers import cli, text

pytestmark = pytest.mark.slow

XSD = "http://www.w3.org/2001/XMLSchema#"


@pytest.mark.timeout(600)
def test_a_load_with_provenance_is_harvested_again_with_every_digit(serve, crawl):
    numbers = random.Random(1)
    doubles = [numbers.uniform(-1, 1) * 10.0 ** numbers.randint(-30, 30) for _ in range(600)]
    doubles += [0.1 + 0.2, 1.5, 123456789.125, 1e-300, sys.float_info.max, float("-inf")]
    others = {
        f'"0.12345678"^^<{XSD}float>',
        f'"1.5"^^<{XSD}float>',
        f'"9007199254740993"^^<{XSD}integer>',
        f'"2.5"^^<{XSD}decimal>',
        f'"2020-01-02"^^<{XSD}date>',
        '"é 😀"@fr',
        '"12 words"',
        "<urn:o>",
    }
    lines = [
        f'<urn:s{n}> <urn:double> "{each!r}"^^<{XSD}double> .'.replace("inf", "INF") for n, each in enumerate(doubles)
    ]
    lines += [f"<urn:t{n}> <urn:other> {each} ." for n, each in enumerate(sorted(others))]
    lines.insert(300, f'<urn:s> <urn:bad> "many"^^<{XSD}integer> .')
    site = serve({"/": text("\n".join(lines))})
    crawl(site.url, "sent")
    with virtuoso() as (_, http):
        endpoint = f"http://127.0.0.1:{http}/sparql"
        assert "took 0 triples" in cli("export", "rdf", "-d", "sent", "--to", endpoint, expect=3).stderr
        load = ["--provenance", "--to", f"{endpoint}-auth", "--auth", "dba:dba"]
        said = cli("export", "rdf", "-d", "sent", *load, expect=1).stderr
        collection = crawl(endpoint, data=True, scope="page")
    assert "refused 1 triple; the first is <urn:s> <urn:bad>" in said
    quads = list(collection.quads(source_graphs=True))

    def objects(predicate, graph):
        return [quad.object for quad in quads if (quad.predicate.value, quad.graph_name.value) == (predicate, graph)]

    assert sorted(float(each.value) for each in objects("urn:double", site.url)) == sorted(doubles)
    assert {float(quad.object.value) for quad in quads if quad.predicate.value == "urn:double"} == set(doubles)
    assert set(map(str, objects("urn:other", site.url))) == others
    assert len(objects("http://www.w3.org/ns/prov#generatedAtTime", "urn:rorqual:provenance")) == 1
    assert collection.result.failed == {}
