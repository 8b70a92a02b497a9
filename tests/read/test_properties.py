"""Each parser of ours against an independent one, or against a law that must hold."""

import gzip
import zlib

import brotli
import pytest
import tinycss2
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from rorqual.model.http import Head
from rorqual.policy.urls import folder_of, resolve, resolve_plain
from rorqual.read import body, css
from rorqual.read.html import tokenizer
from rorqual.read.html.nesting import limit_nesting
from tests.read.fuzz import TARGETS


def soup(*pieces, size=25):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


HTML = soup(
    *('<a href="x">', '<a class="c" href="y#z">', "<A HREF=u>", "<a href='v'", "<a ", "href", "HREF=", "<img src=i>"),
    *("=", '"', "'", ">", "<", " ", "\n", " /x", "-", "!", "w", "&amp;", "&copy", "&#x41", "&#0;", "&#128;", "&notit;"),
    *("<!--", "-->", "--!>", "<!", "<?", "</", "<![CDATA[", "<!doctype ", "<div>", '<p title="', "</p ", "<span "),
    *("<script>", "</script>", "</SCRIPT ", "<style>", "</style>", "<title>", "</title>", "<textarea>", "</textarea>"),
    *('<img alt="a" src="j" width="1"/>', '<img src="k&amp;">', '<img src="l"', ' src="m"', '<img class="c"'),
    *("<xmp>", "</xmp>", "<noscript>", "<iframe>", "</iframe>", "<plaintext>", "<abbr href=no>", "<br/>", "<b>"),
)
URL_OF = {"a": "href", "img": "src"}


@settings(max_examples=3000)
@given(HTML)
def test_the_scanner_finds_the_links_that_a_full_parser_does(html):
    ours = set()
    tags = [tag for tag in tokenizer.scan(html.encode()) if tag]
    for tag in map(bytes.decode, tags):
        plain = ("a", {"href": tag[1:]}, "") if tag[0] == '"' else ("img", {"src": tag[2:]}, "")
        name, attributes, _ = tokenizer.parse_tag(tag) if tag[0] == "<" else plain
        if URL_OF.get(name) in attributes:
            ours.add((name, attributes[URL_OF[name]].partition("#")[0]))
    nodes = LexborHTMLParser("<body>" + html).css("a[href], img[src]")
    assert ours == {(node.tag, (node.attributes[URL_OF[node.tag]] or "").partition("#")[0]) for node in nodes}


@pytest.mark.slow
@settings(max_examples=3000)
@given(
    soup(
        "http://",
        "https://",
        "//",
        "/",
        ".",
        "..",
        "a",
        "B",
        "0x7f",
        ":",
        "80",
        "443",
        "-",
        "_",
        "~",
        "xn--",
        "\n",
        size=9,
    ),
    st.sampled_from(["http://h/", "https://h:8/a/b.html?c/d", "ftp://h/a/"]),
)
def test_a_plain_reference_resolves_as_by_the_standard(reference, base):
    assert resolve_plain(reference, folder_of(base)) in (None, resolve(reference, base))
    assert resolve_plain("b/c.html", "http://h/a/") == "http://h/a/b/c.html"


CSS = soup(
    *("url(", "URL(", r"u\72 l(", "url(x)", "url('y')", ")", "(", '"', "'", "\\", "\n", " ", "/*", "*/"),
    *("a", "-", "#", "@", "é", r"\41", ",", ":", "b.png"),
)


def urls_by_tinycss2(tokens):
    for token in tokens:
        if token.type == "url":
            yield token.value
        elif token.type == "function" and token.lower_name == "url":
            yield from (each.value for each in token.arguments if each.type == "string")
        yield from urls_by_tinycss2(getattr(token, "arguments", None) or getattr(token, "content", None) or [])


@pytest.mark.slow
@settings(max_examples=3000)
@given(CSS)
def test_css_urls_are_those_of_a_full_tokenizer(text):
    text += " "
    expected = [url for url in urls_by_tinycss2(tinycss2.parse_component_value_list(text)) if url]
    assert [reference.text for reference in css.references(text)] == expected


@given(
    st.binary(max_size=3000),
    st.sampled_from(["gzip", "deflate", "br", "identity"]),
    st.integers(1, 500),
    st.integers(1, 99),
)
def test_a_body_decodes_the_same_however_it_is_cut_up(content, coding, chunk, block):
    coded = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "identity": bytes}[coding](content)
    chunks = [coded[start : start + chunk] for start in range(0, len(coded), chunk)]
    sent = b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in [*chunks, b""])
    head = Head(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding: %b\r\n\r\n" % coding.encode())
    assert b"".join(body.decode(head, [sent[start : start + block] for start in range(0, len(sent), block)])) == content


@settings(max_examples=30)
@given(soup("<div>", "<font color=1>", "<p>", "</div>", "<b>", "word ", "<a href=x>link</a>", "<span>", size=6))
def test_taming_a_page_keeps_its_text_and_links(unit):
    html = unit * 700
    before = LexborHTMLParser(html)
    after = LexborHTMLParser(limit_nesting(html))
    assert (after.text(), len(after.css("a"))) == (before.text(), len(before.css("a")))


def test_taming_bounds_the_tree():
    assert (
        len(LexborHTMLParser(limit_nesting("".join(f"<p><font color=#{n}>x" for n in range(3000)))).css("font"))
        < 100_000
    )
    assert limit_nesting("<div>" * 100_000).count("<div>") == 512


@pytest.mark.slow
@settings(max_examples=2000)
@given(
    st.sampled_from(sorted(TARGETS.keys() - {"kernel"})),
    st.one_of(st.binary(), st.one_of(HTML, CSS, st.text()).map(str.encode)),
)
def test_no_input_breaks_a_parser(name, data):
    TARGETS[name](data)
