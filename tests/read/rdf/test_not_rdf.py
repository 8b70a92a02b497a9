"""Bytes become RDF only if they are RDF, and RDF that is untidy or mislabelled is still read."""

import gzip
import io
import json
import zipfile

import pytest

from rorqual.lab import Reply
from tests.helpers import cli, links
from tests.read.rdf.reading import LINES, NT, URL, read, triples

RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
WORD = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{}</w:document>'
PARAGRAPH = "<w:p><w:r><w:t>One. Two.</w:t></w:r></w:p><w:p><w:r><w:t>.</w:t></w:r></w:p>"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
EXAMPLE = "@prefix a: <http://a.test/> .\n" + "a:s a:p a:o .\n" * 12


def docx():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", DECLARATION + '<Types xmlns="urn:t"><Default Extension="xml"/></Types>')
        archive.writestr("word/document.xml", DECLARATION + WORD.format(f"<w:body>{PARAGRAPH * 50}</w:body>"))
    return buffer.getvalue()


NOT_RDF = {
    "docx": docx(),
    "xml": DECLARATION + WORD.format(f"<w:body>{PARAGRAPH * 50}</w:body>"),
    "xml on many lines": "<w:body>\n" + PARAGRAPH.replace(">", ">\n") * 50 + "</w:body>",
    "xml of bare tags": f"<w:body>{PARAGRAPH}</w:body>",
    "xml that is cut": "<w:body><w:p><w:r><w:t>One",
    "xml with an example": f"{DECLARATION}<doc><![CDATA[\n{NT.decode() * 9}]]></doc>",
    "xml after a comment": '<!-- Maps. -->\n<mapper><result property="a:b" column="c"/><x class="geo">1;2</x></mapper>',
    "soap": '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><s:Fault/></s:Body></s:Envelope>',
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title></feed>',
    "svg": f'<svg xmlns="http://www.w3.org/2000/svg" {RDF}><title>Logo</title></svg>',
    "another rdf": '<rdf xmlns="urn:radio-direction-finder"><bearing>12</bearing></rdf>',
    "html": f"<h1>Example</h1>\n<p>Write:</p><pre>\n{NT.decode()}</pre>\n<p>That is all.</p>",
    "csv": "<http://a.test/s>,<http://a.test/p>,<http://a.test/o>\n" * 3,
    "tsv": "<http://a.test/s>\t<http://a.test/p>\t<http://a.test/o>\t5\n" * 3,
    "python": f'import rdflib\n\nDATA = """\n{EXAMPLE}"""\n',
    "javascript": f"const data = `\n{NT.decode()}`;\nparse(data);\nconsole.log(data);\n",
    "markdown": f"# Example\n\n```turtle\n{EXAMPLE}```\n",
    "query": "PREFIX a: <http://a.test/>\nSELECT * WHERE {\n ?s a:p ?o .\n a:s a:p a:o .\n a:s a:q a:o .\n}",
    "update": "PREFIX a: <http://a.test/>\nINSERT DATA {\n" + "a:s a:p a:o .\n" * 9 + "}",
    "update without prefixes": f"DELETE DATA {{\n{NT.decode() * 3}}}",
    "shapes": "PREFIX a: <http://a.test/>\na:S {\n a:p a:int a:x * ;\n a:q IRI ;\n a:r @a:T\n}",
    "prose": f"A triple looks like this:\n{LINES[2]} .\nIt ends with a dot.\n",
    "usage": "Usage:\n<program> <source> <target> .\n<program> <option> <target> .\nSee the manual.\n",
    "chat": "<ann> <bob:hello> <eve> are you there.\n<bob> <ann:yes> <eve> I am.\n",
    "binary": b"SQLite format 3\0\x10\0\1\1\n" + NT * 9 + b"\0\0\1",
    "json with types": json.dumps({"@type": "type.googleapis.com/a.B", "@id": "7", "dc:title": "x", "xml:lang": "en"}),
    "json on many lines": json.dumps({"version": 2, "default": {"rate": 0.05, "rules": []}}, indent=1),
    "json with colons": json.dumps([{"og:title": "x", "time:zone": "UTC"}]),
    "json with results": json.dumps({"results": [{"s": 1}], "count": 1}),
    "json with a head": json.dumps({"head": {"title": "x"}, "body": []}),
    "json of another api": json.dumps({"success": True, "result": [{"id": "1", "resources": []}]}),
    "json with values": json.dumps({"a:b": {"c:d": [{"type": "string", "value": "x"}]}}),
}
LABELS = [None, "text/plain", "application/octet-stream", "text/html", "application/xml", "application/json"]
RDF_LABELS = ["text/turtle", "text/n3", "application/n-triples", "application/rdf+xml", "application/ld+json"]


@pytest.mark.parametrize("kind", NOT_RDF)
def test_what_is_not_rdf_gives_no_triple_whatever_its_label(kind):
    content = NOT_RDF[kind] if isinstance(NOT_RDF[kind], bytes) else NOT_RDF[kind].encode()
    for label in LABELS + RDF_LABELS:
        if label == "text/html" and kind == "xml after a comment":
            continue  # To a browser too, that is a page with markup.
        quads, report = read(content, label)
        assert (quads, report.formats, report.truncated) == ([], [], False), label
        assert label in RDF_LABELS or not report.errors, label
    assert read(gzip.compress(content), url=f"{URL}.gz")[0] == []


@pytest.mark.slow
@pytest.mark.feature("data")
def test_no_command_finds_a_triple_in_it_and_no_request_is_made(serve, crawl):
    form = "// A SPARQL client.\nshow('<textarea name=query>', '<meta name=generator content=ckan>')"
    bodies = [*NOT_RDF.values(), form]
    routes = {f"/{n}": Reply(body, content_type="application/octet-stream") for n, body in enumerate(bodies)}
    routes["/article"] = "<p>YASGUI is an editor for SPARQL. <a href='https://yasgui.test/'>Try Yasgui.</a>"
    site = serve({"/": links(*routes), **routes})
    collection = crawl(site.url, data=True)
    assert set(site.asked) == {"/", "/.well-known/void", *routes}
    assert [link for page in collection.pages() for link in page.links if link.kind == "data"] == []
    exported = cli("export", "rdf")
    assert (exported.stdout, "partial" in exported.stderr) == ("", False)
    assert cli("query", "ASK { ?s ?p ?o }").stdout == "false\n"


UNTIDY = {
    "a bad first line": (b"Dump of 1 May\n" + NT, 3),
    "bad lines among quads": ((NT.replace(b" .", b" <urn:g> .") + b"oops\n") * 2, 6),
    "markup in literals": (b'<urn:s> <urn:p> "<b>x</b> } => {" <urn:g> .\nbad\n' + NT, 4),
    "short names": (b"<ex:s> <ex:p> <ex:o> .\n<ex:s> <ex:p> .\n<ex:s> <ex:q> <ex:o> .\n", 2),
    "a prefix that is not declared": (b"@prefix a: <urn:> .\nb:s a:p 1 .\nb:s a:p 2 .\na:s a:p 3 .\n", 1),
    "SPARQL's way to declare": (b"PREFIX a: <urn:>\na:s a:p what .\na:s a:p 1 ;\n a:q 2 .\n", 2),
    "words before the prefixes": (b"Our vocabulary.\n" + EXAMPLE.encode(), 12),
    "a term on each line": (b"<urn:s>\n <urn:p>\n  1 ;\n <urn:q>\n  2 .\n<urn:s> <urn:p> what .\n", 2),
    "old line ends": (NT.replace(b"\n", b"\r") + b"bad\r", 3),
    "spaces in names": (b"<http://a.test/a b> <http://a.test/p> <http://a.test/c d> .\n" * 2, 2),
    "a very long first literal": (b'<urn:s> <urn:p> "%b" .\n' % (b"word " * 20_000), 1),
    "one resource in RDF/XML": (f'<a:T xmlns:a="http://a.test/" {RDF} rdf:about="urn:s"><a:p>x</a:p></a:T>', 2),
    "expanded JSON-LD": ('[{"@id": "urn:s", "http://a.test/p": [{"@value": "x"}]}]', 1),
}


@pytest.mark.parametrize("kind", UNTIDY)
@pytest.mark.parametrize("label", [None, "text/plain", "text/html", "text/turtle", "application/rdf+xml"])
def test_untidy_rdf_is_read_whatever_its_label(kind, label):
    content, count = UNTIDY[kind]
    assert len(triples(content, label)[0]) == count


def test_a_label_tips_the_scales_for_statements_after_a_servers_warning():
    content = b"<br />\n<b>Warning</b>: no such index in <b>a.php</b><br />\n" + NT * 2
    assert (len(triples(content, "text/turtle")[0]), triples(content, "text/html")[0]) == (6, [])


@pytest.mark.parametrize(
    "end", ["a:s a:p a:lon", "a:s a:p 12", 'a:s a:p "x"@e', 'a:s a:p "op', "a:s a:p <urn:lo", "a:s a:p a:o ; a:"]
)
@pytest.mark.parametrize("label", ["text/turtle", "text/n3"])
def test_a_file_that_ends_inside_a_term_is_cut_and_the_stump_is_no_term(end, label):
    found, report = triples(f"@prefix a: <urn:> .\na:s a:p a:o .\n{end}", label)
    assert (set(found), report.truncated) == ({"<urn:s> <urn:p> <urn:o>"}, True)


def test_lines_that_end_inside_a_statement_are_cut_and_a_last_comment_is_not():
    assert [read(NT + end)[1].truncated for end in (b'<urn:s> <urn:p> "op', b"<urn:s> <ur", b"# The end")] == [
        *(True, True, False)
    ]


TITLE = '<meta property="og:title" content="T">'
XHTML_1_0 = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML+RDFa 1.0//EN" "http://www.w3.org/MarkUp/DTD/xhtml-rdfa-1.dtd">'


@pytest.mark.parametrize(
    ("page", "is_1_0"),
    [
        (f"<!doctype html><title>XHTML+RDFa 1.0</title>{TITLE}", False),
        (f"<html>{TITLE}<p>We left XHTML+RDFa 1.0 behind.", False),
        (f'<!-- {XHTML_1_0} --><html title="XHTML+RDFa 1.0" data-version="XHTML+RDFa 1.0">{TITLE}', False),
        (f'<html>{TITLE}<code>&lt;html version="XHTML+RDFa 1.0"&gt;</code>', False),
        (f'{XHTML_1_0}<html version="XHTML+RDFa 1.1">{TITLE}', False),
        (f"{XHTML_1_0}<html>{TITLE}", True),
        (f'<?xml version="1.0"?><!-- {"licence " * 500} -->{XHTML_1_0}<html>{TITLE}', True),
        (f"<html lang=en version='XHTML+RDFa 1.0'>{TITLE}", True),
    ],
    ids=range(8),
)
def test_the_version_of_rdfa_comes_from_the_doctype_or_the_attribute(page, is_1_0):
    """RDFa 1.0 has no prefix that the page does not declare."""
    assert bool(triples(page, "text/html")[0]) != is_1_0


@pytest.mark.parametrize(
    ("markup", "predicate"),
    [
        ("<meta property=article:author content=x>", "http://ogp.me/ns/article#author"),
        ("<meta property=fb:app_id content=x>", "http://ogp.me/ns/fb#app_id"),
        ("<meta property=twitter:card content=x>", "https://dev.twitter.com/cards#card"),
        ("<meta property=product:price:amount content=x>", "http://ogp.me/ns/product#price:amount"),
        ("<meta property=al:ios:url content=x>", "http://ogp.me/ns/al#ios:url"),
        ("<meta prefix='article: urn:own:' property=article:author content=x>", "urn:own:author"),
        ("<p itemscope><meta itemprop=og:image content=x>", "http://ogp.me/ns#image"),
    ],
)
def test_a_well_known_prefix_needs_no_declaration(markup, predicate):
    assert [quad.predicate.value for quad in read(f"<html>{markup}", "text/html")[0]] == [predicate]


def test_a_resource_whose_scheme_is_such_a_prefix_keeps_its_name():
    assert triples("<html><p about=geo:48,16 property=geo:lat>48", "text/html")[0] == [
        '<geo:48,16> <http://www.w3.org/2003/01/geo/wgs84_pos#lat> "48"'
    ]
