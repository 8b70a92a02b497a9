import pytest

from rorqual.read.document import Document
from rorqual.read.sitemaps import read_xml


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("caf&eacute;", "caf%C3%A9"),
        ("a&nbsp;b", "a%C2%A0b"),
        ("a&nbsp;", "a"),
        ("?a=1&copy=2&amp;b", "?a=1&copy=2&b"),
        ("?a=1&unheard;", "?a=1&unheard;"),
        ("?a=&LT;", "?a=%3C"),
        ("<![CDATA[?a&eacute;]]>", "?a&eacute;"),
    ],
)
def test_an_entity_is_read_as_in_html_and_costs_no_later_url(written, path):
    entries = "".join(f"<url><loc>http://site.test/{each}</loc></url>" for each in (written, "later"))
    reading = read_xml(Document("http://site.test/sitemap.xml", f"<urlset>{entries}</urlset>".encode()))
    assert [link.target for link in reading.links] == [f"http://site.test/{path}", "http://site.test/later"]
