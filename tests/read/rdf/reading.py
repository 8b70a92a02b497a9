"""A small graph, and the RDF reader as one call."""

from rorqual.read.document import Document
from rorqual.read.rdf.quads import quads_of
from rorqual.read.rdf.report import Report

URL = "http://data.test/file"
INT = "http://www.w3.org/2001/XMLSchema#int"
LINES = [
    '<http://a.test/s> <http://a.test/p> "é"@fr',
    f'<http://a.test/s> <http://a.test/p> "01"^^<{INT}>',
    "<http://a.test/s> <http://a.test/q> <http://a.test/o>",
]
NT = "".join(f"{line} .\n" for line in LINES).encode()


def read(content, media_type=None, url=URL, contexts=None, block=1000):
    """The quads, and the report."""
    content = content.encode() if isinstance(content, str) else content
    report = Report(url)
    blocks = (content[start : start + block] for start in range(0, len(content), block))
    runs = quads_of(Document(url, b"", media_type), blocks, len(content), (contexts or {}).get, report)
    return [quad for run in runs for quad in run], report


def triples(*arguments, **options):
    quads, report = read(*arguments, **options)
    return sorted(str(quad.triple) for quad in quads), report
