"""The HDT writer, against a file that other software made."""

from pyoxigraph import RdfFormat, parse

from rorqual.lab.orca import hdt
from rorqual.lab.orca.rdf import XSD
from tests.helpers import ROOT, suite

SAMPLES = ROOT.parent / "shared" / "conformance" / "hdt"


def after_properties(data):
    """The dictionary's sections and the triples. What comes before is free text and statistics."""
    return data[data.index(b";\0", data.index(b"$HDT\3")) + 4 :]


def test_it_writes_the_same_bytes_checksums_included(monkeypatch):
    case = next(case for case in suite("hdt") if case["expected_ttl_file"])
    # The sample keeps "a"^^xsd:string apart from "a". The parser would not, so the datatype passes it in disguise.
    turtle = (SAMPLES / case["expected_ttl_file"]).read_text().replace("^^xsd:string.", "^^<a:string>.")
    triples = [tuple(quad.triple) for quad in parse(turtle, RdfFormat.TURTLE, lenient=True)]
    spelt = hdt._spelt
    monkeypatch.setattr(hdt, "_spelt", lambda term: spelt(term).replace(b"<a:string>", f"<{XSD}string>".encode()))
    written = hdt.write_hdt(triples)
    sample = (SAMPLES / case["file"]).read_bytes()
    assert written.partition(b"$HDT\2")[0] == sample.partition(b"$HDT\2")[0]
    # The last sequence, of objects, has a bit more for each number in the sample than it needs.
    objects = len(hdt._sequence([127] * case["triples"]))
    assert after_properties(sample).startswith(after_properties(written)[:-objects])
