import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from rorqual.read.document import Document
from rorqual.read.rewrite import rewrite

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


def rewritten(body, kind="text/html", charset=None):
    document = Document("http://a.test/d/p", body.encode() if isinstance(body, str) else body, kind, charset)
    return rewrite(document, lambda url, is_embedded: f"/{'E' if is_embedded else 'L'}/{url[7:]}").text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<A class=x HREF='q?a=1&amp;b#top'>", '<A class=x href="/L/a.test/d/q?a=1&amp;b#top">'),
        ('<a href="#top"><a href="mailto:a@a.test">', '<a href="#top"><a href="mailto:a@a.test">'),
        ('<a href=" java\nscript:x()" onclick=x() ping=//b.test>', '<a href="about:invalid">'),
        ('<img src=i><base href="//b.test/e/">', '<img src="/E/b.test/e/i"><base>'),
        ('<img srcset="a,b 1x, c, data:,x 3x">', '<img srcset="/E/a.test/d/a,b 1x, /E/a.test/d/c, data:,x 3x">'),
        ("<img src=blank data-src=real>", '<img data-src=real src="/E/a.test/d/real">'),
        ("<p style='background:url(i)'>", '<p style="background:url(&quot;/E/a.test/d/i&quot;)">'),
        ("<style>@import 's';/* url(x) */</style>", '<style>@import "/E/a.test/d/s";/* url(x) */</style>'),
        ("<link rel=stylesheet href=s integrity=x crossorigin>", '<link rel=stylesheet href="/E/a.test/d/s">'),
        ("<link rel='icon preconnect' href=//b.test><meta http-equiv=Content-Security-Policy content=x>", ""),
        ("<meta http-equiv=refresh content='2;URL=n'>", '<meta http-equiv=refresh content="2; url=/L/a.test/d/n">'),
        ("<form action=/f>", '<form action="/L/a.test/f" accept-charset="windows-1252">'),
        (
            "<iframe srcdoc='<img src=i>'>x</iframe>",
            '<iframe srcdoc="&lt;img src=&quot;/E/a.test/d/i&quot;&gt;"></iframe>',
        ),
        ("<script>'<img src=i>'</script><textarea><b></textarea>", "<!----><textarea>&lt;b></textarea>"),
    ],
)
def test_html(before, after):
    assert rewritten(before) == after


@pytest.mark.parametrize(("before", "leads_on"), [("<noscript>", False), ("<noscript></noscript>", True)])
def test_a_refresh_for_browsers_without_scripts_leads_nowhere(before, leads_on):
    page = f"{before}<meta http-equiv=refresh content='0;url=/plain'><p>The content"
    copy = rewrite(Document("http://a.test/", page.encode(), "text/html"), lambda url, _: url)
    assert (copy.refresh is not None, "/plain" in copy.text) == (leads_on, leads_on)


def test_text_and_queries_keep_their_meaning_in_any_encoding():
    page = '<meta charset="shift_jis"><a href="?q=鯨">鯨</a>'.encode("shift_jis")
    assert rewritten(page) == '<a href="/L/a.test/d/p?q=%8C~">鯨</a>'
    sheet = '@charset "iso-8859-1";a{content:"é";fill:url(#g);src:url( f\\).woff )}'.encode("latin-1")
    assert rewritten(sheet, "text/css") == 'a{content:"é";fill:url(#g);src:url("/E/a.test/d/f).woff")}'


def test_svg_stays_well_formed_and_loses_its_scripts():
    picture = """<?xml version="1.0" encoding="iso-8859-1"?><!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>
        <svg xmlns="&ns;" xmlns:s="&ns;" xmlns:l="http://www.w3.org/1999/xlink" viewBox="0 0 1 1" onload="x()">
        <s:script>x()</s:script><script/><style><![CDATA[a{fill:url(i?a&b)}]]></style><image l:href="i"/><title/></svg>"""
    root = etree.fromstring(rewritten(picture, "image/svg+xml").encode())
    assert dict(root.attrib) == {"viewBox": "0 0 1 1"}
    assert not root.findall("{*}script")
    assert root.find("{http://www.w3.org/2000/svg}image").values() == ["/E/a.test/d/i"]


PIECES = [
    *("<svg>", "<math>", "<p>", "<style>", "</style>", "<style/>", "<title>", "</title>", "<script>", "</script>"),
    *("<!--", "-->", "<![CDATA[", "]]>", "<", ">", '"', "<b title=", '<b title="', "</b ", "<?", "<xmp>", "<noscript>"),
    *("<a href=//live.test>", "a href=//live.test>", "<link rel=preconnect>", "<iframe>", "</iframe>", "<select>"),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_a_full_parser_finds_no_script_or_live_link_in_the_result(pieces):
    tree = LexborHTMLParser(rewritten("".join(pieces) + "<a href=//live.test>"))
    assert not tree.css("script, link[rel=preconnect], [href^='//']")
