"""Data that is not quite valid, and whose meaning is plain."""

import pytest

from tests.helpers import links
from tests.read.rdf.reading import read, triples

NODE = '{"@context": {"@vocab": "http://a.test/"}, "@id": "http://a.test/s", "p": "a // b,}"%s}'
TRIPLE = '<http://a.test/s> <http://a.test/p> "a // b,}"'
SLIPS = [
    NODE % "" + ";",
    NODE % ",",
    NODE % " /* why */",
    NODE % " // why\n",
    f"<!-- {NODE % ''} -->",
    f"//<![CDATA[\n{NODE % ','}\n//]]>",
    NODE % "" + "\n" + '{"@context": {}}',
    NODE % ', "@index": "two\nlines"',
]


def page(script):
    return f'<!doctype html><title>T</title><script type="application/ld+json">{script}</script>'


def test_json_ld_with_slips_gives_its_data_and_a_warning(serve, crawl):
    pages = {f"/{number}": page(script) + f"<p>Page {number}" for number, script in enumerate(SLIPS)}
    site = serve({"/": links(*pages), **pages})
    collection = crawl(site.url)
    urls = [site.origin + path for path in pages]
    for url in urls:
        assert [str(quad.triple) for quad in collection.quads_at(url)] == [TRIPLE], url
        assert collection.page(url).structured["json-ld"][0]["p"] == "a // b,}"
    assert sorted(each.url for each in collection.audit().findings("invalid-structured-data")) == urls


def test_only_json_ld_that_is_lost_is_reported():
    found, report = triples(page(NODE % "," + (NODE % "").replace("/s", "/t")), "text/html")
    assert (len(found), report.errors) == (2, 0)
    found, report = triples(page(NODE % "" + '{"@id": '), "text/html")
    assert (found, report.truncated) == ([TRIPLE], True)


@pytest.mark.parametrize("label", ["7", "a:b c", "é.", ""])
@pytest.mark.parametrize(("padding", "block"), [(0, 7), (300_000, 1000)])
def test_any_node_id_names_a_blank_node(label, padding, block):
    quads, report = read(
        f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:a="http://a.test/">{" " * padding}
        <rdf:Description rdf:about="http://a.test/s"><a:p rdf:nodeID="{label}"/><a:p rdf:nodeID="8"/></rdf:Description>
        <rdf:Description rdf:nodeID = '{label}'><a:q>see rdf:nodeID="7"</a:q></rdf:Description></rdf:RDF>""",
        "application/rdf+xml",
        block=block,
    )
    first, other, last = quads
    assert first.object == last.subject != other.object
    assert (last.object.value, report.errors) == ('see rdf:nodeID="7"', 0)
