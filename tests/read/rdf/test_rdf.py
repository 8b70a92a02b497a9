import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
import zipfile

import brotli
import pytest
from pyoxigraph import RdfFormat, parse, serialize

from rorqual.read.rdf.report import Report
from tests.read.rdf.reading import INT, LINES, NT, URL, read, triples

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


pytestmark = pytest.mark.lowest_versions


def written(format, **options):
    return serialize(parse(NT, RdfFormat.N_TRIPLES), format=format, **options)


def trix(*objects):
    statements = (
        f"<triple><uri>http://a.test/s</uri><uri>http://a.test/{name}</uri>{value}</triple>" for name, value in objects
    )
    return f'<TriX xmlns="http://www.w3.org/2004/03/trix/trix-1/"><graph><uri>urn:g</uri>{"".join(statements)}</graph></TriX>'


SYNTAXES = {
    "n-triples": NT,
    "n-triples with a mark": b"\xef\xbb\xbf" + NT.replace(b"\n", b"\r\n"),
    "n-quads": NT.replace(b" .", b" <urn:g> ."),
    "turtle": b"# A comment.\n" + written(RdfFormat.TURTLE, prefixes={"a": "http://a.test/"}),
    "turtle without prefixes": written(RdfFormat.TURTLE),
    "trig": b"<urn:g> {\n" + NT + b"}",
    "n3": b"@prefix a: <http://a.test/> .\n" + NT + b"{ ?x a:p a:quoted } => { ?x a:p ?y } .",
    "rdf/xml": written(RdfFormat.RDF_XML),
    "rdf/xml in latin-1": written(RdfFormat.RDF_XML).decode().replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "rdf/xml in utf-16": written(RdfFormat.RDF_XML).decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    **{
        f"rdf/xml in {name}": written(RdfFormat.RDF_XML).decode().replace("UTF-8", "UTF-32").encode(name)
        for name in ("utf-32", "utf-32-be")
    },
    "json-ld": written(RdfFormat.JSON_LD),
    "rdf/json": json.dumps({"http://a.test/s": {
        "http://a.test/p": [{"type": "literal", "value": "é", "lang": "fr"}, {"type": "literal", "value": "01", "datatype": INT}],
        "http://a.test/q": [{"type": "uri", "value": "http://a.test/o"}]}}),
    "trix": trix(("p", '<plainLiteral xml:lang="fr">é</plainLiteral>'), ("p", f'<typedLiteral datatype="{INT}">01</typedLiteral>'), ("q", "<uri>http://a.test/o</uri>")),
}  # fmt: skip


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("media_type", [None, "text/html", "text/plain", "text/turtle", "application/rdf+xml"])
def test_every_syntax_whatever_its_label(syntax, media_type):
    found, report = triples(SYNTAXES[syntax], media_type, block=7)
    assert [line for line in found if "implies" not in line] == sorted(LINES)
    assert not report.truncated


@pytest.mark.parametrize(
    ("content", "media_type"),
    [
        ("Just words.\n", "text/plain"),
        ('{"a": [1]}', "application/json"),
        ("<urlset><url/></urlset>", "text/xml"),
        (bytes(range(256)), None),
        (b"<h1>Example</h1><pre>\n" + NT + b"</pre>", "text/html"),
        ('<link rel=stylesheet href=s><a rel=nofollow href=x class="h-10 h-full">', "text/html"),
    ],
)
def test_what_is_not_rdf_gives_nothing_and_no_error(content, media_type):
    assert read(content, media_type) == ([], Report(URL))


def zipped(*contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.dump", content)
    return buffer.getvalue()


def tarred(*contents):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for number, content in enumerate(contents):
            info = tarfile.TarInfo(f"../{number}.dump")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, brotli.compress, zstd.compress, zipped, tarred]


@pytest.mark.parametrize("outer", PACKERS)
@pytest.mark.parametrize("inner", [bytes, *PACKERS])
def test_dumps_in_any_nesting(outer, inner):
    found, report = triples(outer(inner(NT)))
    assert (found, report.errors) == (sorted(LINES), 0)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archives_files_are_read_one_by_one(pack):
    found, report = triples(pack(b"Read me.", NT, gzip.compress(NT)[:-30], SYNTAXES["rdf/xml"]))
    assert (set(found), len(found) >= 6, report.truncated) == (set(LINES), True, True)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("pack", PACKERS)
def test_a_dump_that_is_cut_short_says_so(pack):
    packed = pack(b"".join(b'<urn:s%d> <urn:p> "%d" .\n' % (n, n**3) for n in range(60_000)))
    found, report = triples(packed[: len(packed) * 3 // 4], block=50_000)
    assert report.truncated
    assert pack is zipped or len(found) > 20_000


def test_bombs_and_deep_nesting_are_refused(monkeypatch):
    monkeypatch.setattr("rorqual.read.unpack.ALWAYS_ALLOWED", 10**6)
    nested = NT
    for _ in range(7):
        nested = gzip.compress(nested)
    assert "deep" in read(nested)[1].first_error
    assert (
        "times its size"
        in read(gzip.compress(gzip.compress(NT + b"#" * 999 + b"\n" * 10**6) * 100), block=10**6)[1].first_error
    )
    assert "nests" in read('{"@context": {}, "urn:p": ' + "[" * 200 + "]" * 200 + "}")[1].first_error


@pytest.mark.parametrize(
    "bad",
    [
        b'<urn:s> <urn:p> "never closed .',
        b"<urn:s> <urn:p> <never closed .",
        b"garbage",
        b"<urn:s> <urn:p> .",
        b'<urn:s> <urn:p> "\xff" .',
    ],
)
def test_a_bad_line_costs_that_line(bad):
    found, report = triples(bad + b"\n" + NT + bad + b"\n" + NT)
    assert (found, report.errors, report.truncated) == (sorted(LINES * 2), 2, False)


@pytest.mark.parametrize("start", ["", "@prefix a: <urn:> .\n"])
def test_untidy_iris_are_repaired(start):
    assert triples(start + '<http://a.test/a b> <urn:p> <http://a.test/"q"> .')[0] == [
        "<http://a.test/a%20b> <urn:p> <http://a.test/%22q%22>"
    ]


def test_turtle_that_starts_as_n_triples_and_has_a_bad_statement():
    found, report = triples(
        NT * 5000 + b"@prefix a: <urn:> .\na:s a:p a:o ;\n a:q 1 .\nnope:s a:p 2 .\n<rel> a:p 3 .", block=99_999
    )
    assert (len(found), report.errors) == (15_003, 1)


def test_truncated_rdf_xml_is_noticed():
    content = SYNTAXES["rdf/xml"]
    for cut in (content.rindex(b"</rdf:RDF>"), content.rindex(b"</rdf:Description>"), len(content) - 60):
        assert read(content[:cut])[1].truncated


def test_rdf_xml_entities_may_abbreviate_but_not_explode_or_fetch():
    def with_entities(declarations):
        namespace = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
        return triples(f'<!DOCTYPE r [{declarations}]><rdf:RDF {namespace}><rdf:Bag rdf:about="&e9;x"/></rdf:RDF>')

    assert with_entities('<!ENTITY e9 "http://a.test/">')[0][0].startswith("<http://a.test/x>")
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for declarations in (laughs, '<!ENTITY e9 SYSTEM "file:///etc/hostname">'):
        found, report = with_entities(declarations)
        assert (found, report.truncated) == ([], True)


def test_remote_contexts_come_from_the_caller():
    contexts = {
        "http://data.test/c": b'{"@context": ["more/d", "c", {"@import": "e"}]}',
        "http://data.test/more/d": b'{"@context": {"one": "urn:one"}}',
        "http://data.test/e": b'{"@context": {"two": "urn:two"}}',
    }
    content = '{"@context": "c", "@id": "urn:s", "one": "1", "two": "2", "urn:three": "3"}'
    assert len(triples(content, contexts=contexts)[0]) == 3
    found, report = triples(content)
    assert (found, report.missing_contexts) == (['<urn:s> <urn:three> "3"'], ["http://data.test/c"])


def test_a_page_with_every_kind_of_markup_and_one_bad_block():
    found, report = triples(
        """<!doctype html><html lang=en><meta property="og:title" content="Title">
        <script type="application/ld+json">{bad</script>
        <script type="application/ld+json">//<![CDATA[
          {"@context": "https://schema.org", "@id": "#it", "@type": "Book", "url": "/b", "name": "two
lines"} //]]></script>
        <p itemscope itemid="#m" itemtype="https://schema.org/Event"><time itemprop=startDate datetime=2026-01-02></time></p>
        <p class=h-card><a class="p-name u-url" href=/ann>Ann</a></p>""",
        "text/html",
    )
    assert [line for line in found if not line.startswith("_:")] == [
        f'<{URL}#it> <http://schema.org/name> "two\\nlines"',
        f"<{URL}#it> <http://schema.org/url> <http://data.test/b>",
        f"<{URL}#it> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://schema.org/Book>",
        f"<{URL}#m> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <https://schema.org/Event>",
        f'<{URL}#m> <https://schema.org/startDate> "2026-01-02"^^<http://www.w3.org/2001/XMLSchema#date>',
        f'<{URL}> <http://ogp.me/ns#title> "Title"@en',
    ]
    assert [line.split(" ", 1)[1].replace("http://microformats.org/profile/", "") for line in found[6:]] == [
        *('<name> "Ann"', "<url> <http://data.test/ann>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <h-card>")
    ]
    assert (report.errors, report.formats) == (1, ["json-ld", "rdfa", "microdata", "microformats"])


def test_a_tar_with_a_bad_header_says_so_and_goes_on():
    packed = bytearray(tarred(NT, NT, NT))
    packed[1030] ^= 1
    found, report = triples(bytes(packed))
    assert (found, report.errors, report.truncated) == (sorted(LINES * 2), 1, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("cut", "kept"), [(1024, 3), (1200, 3), (1536 + len(NT) - 10, 5), (1536 + len(NT), 6)])
def test_a_cut_tar_says_so_and_gives_what_it_has(pack, cut, kept):
    found, report = triples(pack(tarred(NT, NT)[:cut]))
    assert (len(found), report.truncated) == (kept, True)


def test_a_cut_archive_in_an_archive_gives_what_it_has_and_costs_no_other():
    found, report = triples(zipped(gzip.compress(tarred(NT, NT), 0)[:1300], NT))
    assert (found, report.truncated) == (sorted(LINES * 2), True)


def test_a_binary_member_is_no_damage():
    found, report = triples(tarred(b"\0\5\x16\7junk", NT, b"\0\5\x16" + bytes(range(256)) * 40))
    assert (found, report.errors) == (sorted(LINES), 0)


def test_zstd_may_start_with_a_skippable_frame():
    assert triples(b"\x50\x2a\x4d\x18\4\0\0\0abcd" + zstd.compress(NT))[0] == sorted(LINES)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("content", "count"),
    [
        (b"<> a <#T> .", 1),
        (b"<#a> <#b> <#c> .", 1),
        (b"# Note\n[ a <T> ; <p> 'x' ] .", 2),
        (b"# Licence\n" * 10_000 + NT, 3),
        (SYNTAXES["rdf/xml"].replace(b"?>", b"?><!--" + b"x " * 60_000 + b"-->", 1), 3),
    ],
    ids=["type", "relative", "blank", "long comment", "long XML comment"],
)
def test_rdf_without_an_early_sign_is_recognised(content, count, pack):
    found, report = triples(pack(content), "text/plain")
    assert (len(found), report.errors) == (count, 0)


def test_xml_is_no_turtle_and_a_false_label_is_reported():
    assert read("<a><b><c>.NET</c></b></a>", "text/xml") == ([], Report(URL))
    assert "does not begin like RDF" in read("Database error", "application/rdf+xml")[1].first_error


@pytest.mark.parametrize("block", [5, 1000])
@pytest.mark.parametrize("prefix", ["", "r"])
def test_rdf_xml_in_older_spellings(prefix, block):
    tag, namespace = (f"{prefix}:", f"xmlns:{prefix}") if prefix else ("", "xmlns")
    found, report = triples(
        f"""<!DOCTYPE RDF [<!ENTITY e 'http://e.test/'> <!ENTITY f  '&e;f/'>]>
        <{tag}RDF {namespace}="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="&e;"><!-- it's <a about="x"> -->
        <{tag}Description about='&f;s'><e:p parseType="Literal"><e:i about="kept"/></e:p><e:q resource="&e;o"/>
        <e:r><![CDATA[<a about="x">]]></e:r></{tag}Description></{tag}RDF>""",
        block=block,
    )
    assert (report.first_error, found[1:]) == (
        None,
        [
            "<http://e.test/f/s> <http://e.test/q> <http://e.test/o>",
            '<http://e.test/f/s> <http://e.test/r> "<a about=\\"x\\">"',
        ],
    )
    assert ' about=\\"kept' in found[0]


@pytest.mark.parametrize(
    "markup",
    [
        "<p itemscope itemid=urn:s><a itemprop=urn:p href='{}'></a><a itemprop=urn:p href='{}'></a>",
        "<p about=urn:s><a rel=urn:p href='{}'></a><a rel=urn:p href='{}'></a><a href='http://a:b/'></a>",
    ],
)
def test_an_iri_in_a_page_is_repaired_or_reported(markup):
    found, report = triples(markup.format("http://[::1]/q[1]#a#b", "http://a.test:port/"), "text/html")
    assert (found, report.errors) == (["<urn:s> <urn:p> <http://[::1]/q%5B1%5D#a%23b>"], 1)


def test_a_term_too_long_for_the_parser_is_reported():
    report = triples(b'{"@id": "urn:s", "urn:p": "%b"}' % (b"x" * (2**24 + 1)), block=2**22)[1]
    assert report.truncated and "a term is longer" in report.first_error


def test_half_an_emoji_costs_json_ld_nothing_else():
    assert triples('{"@id": "urn:s", "urn:p": "cut \\ud83d"}')[0] == ['<urn:s> <urn:p> "cut ?"']


OG = "<meta property=og:title content=T>"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (f"<html><head>{OG}</head><body><p property=og:a>late", '"late"'),
        (f"<html><head>{OG}</head><body><html lang=fr>", '"T"@fr'),
        (f"<html><head>{OG}</head><body><base href=/b>", "<http://data.test/b>"),
        (f"<html vocab=urn:v:><head>{OG}</head><body><a rel=next href=n>", "<urn:v:next>"),
        (f"<html property=og:a><head>{OG}</head><body>all", '"all"'),
        ("<html><head><span property=og:a>one</head> two", '"one two"'),
        ('<html><head><script type="application/ld+json">{"urn:p": "</head>"}</script></head>', '"</head>"'),
        (f'<html><head>{OG}</head><script type="application/ld+json">{{"urn:p": "late"}}</script>', '"late"'),
        (f"<html><head>{OG}</head>".encode("utf-16"), '"T"'),
        (
            "<html><i property=og:a>" + "<span lang=en>" * 2000 + "<i property=og:b>deep",
            '<http://ogp.me/ns#b> "deep"@en',
        ),
        ('<?xml version="1.0"?><html><i property="og:a" title="/>"/>after', '""'),
    ],
    ids=lambda value: repr(value[-25:]),
)
def test_no_short_cut_through_a_page_loses_a_triple(page, expected):
    found, report = triples(page, "text/html")
    assert (expected in " ".join(found), report.errors) == (True, 0)


def test_names_that_are_remembered_keep_to_their_own_mappings():
    for prefix, url in [("urn:a:", URL), ("urn:b:", URL), ("#", "http://one.test/"), ("#", "http://two.test/")]:
        [quad], _ = read(f'<html prefix="p: {prefix}"><p property=p:n>x', "text/html", url)
        assert quad.predicate.value == (url if prefix == "#" else "") + f"{prefix}n"


def test_a_large_context_is_cut_down_to_the_terms_in_use_and_those_behind_them():
    unused = {f"t{n}": f"urn:t{n}" for n in range(100)}
    contexts = {
        "http://data.test/a": json.dumps({"@context": unused | {"x": "urn:x/", "Kind": "x:Kind", "int": INT}}).encode(),
        "http://data.test/b": b'{"@context": {"y": "x:y/", "size": {"@id": "y:size", "@type": "int"}, "is": "@type"}}',
    }
    content = (
        '{"@context": ["a", "b"], "@id": "x:it", "is": "Kind", "size": "1", "t7": {"@value": "2", "@type": "int"}}'
    )
    assert triples(content, contexts=contexts)[0] == [
        "<urn:x/it> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <urn:x/Kind>",
        f'<urn:x/it> <urn:t7> "2"^^<{INT}>',
        f'<urn:x/it> <urn:x/y/size> "1"^^<{INT}>',
    ]
