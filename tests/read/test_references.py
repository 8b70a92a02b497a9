"""Every short cut from a reference to a link gives what the URL parser gives."""

import html

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rorqual.policy.urls import resolve
from rorqual.read.document import Document
from rorqual.read.response import read_body
from tests.helpers import cli
from tests.read.rdf.reading import triples

PARTS = ["a", "é", " ", "\t", "\n", "\x01", "#", "?", "/", "\\", ".", "..", "%2e", ":", "http:", "//h.test", "=", "'"]


def targets(body, url="http://a.test/folder/page", media_type="text/html", charset="utf-8"):
    return [link.target for link in read_body(Document(url, body.encode(charset), media_type, charset)).links]


@given(st.lists(st.sampled_from(PARTS), max_size=6).map("".join), st.sampled_from(["utf-8", "windows-1252"]))
@example("?q=a #x", "utf-8")
@example("a\x01#x", "utf-8")
def test_a_link_is_what_the_parser_makes_of_its_reference(reference, charset):
    is_own_place = reference.lstrip(" \t\n\x01")[:1] in ("", "#")
    for page in ("http://a.test/folder/one?p=1", "http://a.test/folder/two"):
        url = None if is_own_place else resolve(reference, page, charset)
        for markup in (f'<a href="{reference}">', f"<img src='{html.escape(reference)}'>"):
            assert targets(markup, page, charset=charset) == ([url] if url else [])


def test_a_blank_before_the_fragment_is_part_of_the_url():
    assert targets('<a href="?q=a #x">') == ["http://a.test/folder/page?q=a%20"]
    assert targets('<a href="?q=é #x">', charset="windows-1252") == ["http://a.test/folder/page?q=%E9%20"]


def test_the_mirror_and_the_anchor_texts_agree_with_the_crawl(serve, crawl, tmp_path):
    site = serve({"/": '<p><a href="b?q=a #x">Label</a>', "/b?q=a%20": "<p id=x>B"})
    assert list(crawl(site.url).page(site.url).content.anchors) == [(site / "b?q=a%20", "Label")]
    cli("export", "mirror", "-o", "mirror")
    assert site.host not in next(tmp_path.glob("mirror/*/index.html")).read_text()


ATOM = 'xmlns="http://www.w3.org/2005/Atom"'


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (f'<feed {ATOM}><entry xml:base="/e/"><link href="1"/></entry><entry><link href="2"/></entry></feed>', "e/1 folder/2"),
        ('<feed xml:base="/a/"><entry xml:base="b/"><link xml:base="c/" href="1"/></entry></feed>', "a/b/c/1"),
        ('<feed><entry xml:base="/posts/1"><link href=""/></entry></feed>', "posts/1"),
        ('<feed><entry><link href=""/><link href="1"/></entry></feed>', "folder/1"),
        (f'<!-- {"x " * 5000} --><a:feed xmlns:a="urn:a" xml:base = "/x&amp;y/"><a:link rel="next" href="2"/></a:feed>', "x&y/2"),
        ('<rss xml:base="/r/"><channel><item><link>1</link><enclosure url="2"/></item></channel></rss>', "r/1 r/2"),
        ('<urlset xml:base="/s/"><url><loc>1</loc></url><url><loc/></url></urlset>', "s/1"),
        ('<svg xml:base="/v/"><use href="#a"/><image href="1"/></svg>', "folder/1 v/1"),
        ('<feed xml:base="http://["><entry><link href="1"/></entry></feed>', "folder/1"),
    ],
    ids=range(9),
)  # fmt: skip
def test_xml_base_holds_for_the_element_and_those_inside_it(document, expected):
    assert targets(document, media_type="application/xml") == [f"http://a.test/{path}" for path in expected.split()]


def test_a_relative_xml_base_holds_in_rdf_xml():
    found, _ = triples(
        """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xml:base="/a/">
        <rdf:Bag xml:base='b/' rdf:about="c"></rdf:Bag><rdf:Bag xml:base="../e/" rdf:about="f"/><rdf:Bag rdf:about="d"/>
        </rdf:RDF>""",
        block=7,
    )
    assert [line.split()[0] for line in found] == [f"<http://data.test/{path}>" for path in ("a/b/c", "a/d", "e/f")]
