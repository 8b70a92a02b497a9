"""CSS, XPath, tables and structured data, on the pages of a crawl."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rorqual import UsageError
from rorqual.lab import Reply
from rorqual.read.document import Document
from rorqual.read.html.tree import Tree
from rorqual.read.selecting.dom import HtmlDom
from rorqual.views.pages.element import Element


@pytest.fixture
def page_of(serve, crawl):
    def page_of(body, content_type="text/html; charset=utf-8"):
        site = serve({"/": Reply(body.encode(), content_type=content_type)})
        return crawl(site.url, max_pages=1).page(site.url)

    return page_of


def root_of(markup):
    """For the many cases that a crawl each would make slow."""
    dom = HtmlDom(Tree(Document("http://a.test/", markup.encode(), "text/html", "utf-8")))
    return Element(dom.root, dom)


SHOP = """<title>Shop</title><ul id=list><li class="book new"><a href=/1>One</a> £5</li><!-- gap -->
    <li class=book><a href=/2 hidden>Two</a> £7</li><li><fb:like xml:lang=en>3</fb:like></ul>
    <table><tr><th>UPC<td>a1</table><template><li>never</template>"""


@pytest.mark.every_python
@pytest.mark.lowest_versions
def test_xpath(page_of):
    page = page_of(SHOP)
    for expression, expected in {
        "//li/a/@href": ["/1", "/2"],
        "//A/@HIDDEN": [""],
        "//li[has-class('book', 'new')]//text()": ["One", " £5"],
        "//table/tbody/tr/th[.='UPC']/following-sibling::td/text()": ["a1"],
        r"//li[re:test(., '^two', 'i')]/a/text()": ["Two"],
        r"re:match(//li, '£(\d)')": ["£5", "5"],
        "set:difference(//a/@href, //a[@hidden]/@href)": ["/1"],
        "//fb:like/@xml:lang": ["en"],
        "//comment()": [" gap "],
        "count(id('list')/*)": [3],
        "count(//li) div 2 * 3": [4.5],
        "boolean(//nav)": [False],
        "normalize-space(//li)": ["One £5"],
        "//nav": [],
    }.items():
        found = page.xpath(expression)
        assert (found, list(map(type, found))) == (expected, list(map(type, expected))), expression
    assert page.xpath_first("//a[. = $name]/@href", name="Two") == "/2"
    assert page.xpath_first("//a[. = $name]", name="' or ''='") is None
    second = page.xpath_first("//li[last() - 1]")
    assert second == page.css("li")[1] != page.css("li")[0]
    assert second.css_first("a").xpath_first("..").xpath("text()") == [" £7"]
    assert len({*page.xpath("//li | //a/.."), *page.css("li")}) == 3


@pytest.mark.parametrize(
    ("expression", "variables", "message"),
    [
        ("//a[", {}, "not an XPath 1.0 expression"),
        ("li > a::text", {}, "not an XPath 1.0 expression"),
        ("", {}, "not an XPath 1.0 expression"),
        ("//a\0", {}, "not an XPath 1.0 expression"),
        (None, {}, "not an XPath 1.0 expression"),
        ("//a[ends-with(., 'e')]", {}, "unregistered function"),
        ("//a[re:test(., '(')]", {}, "regular expression is wrong"),
        ("//a[. = $name]", {}, "a variable has no value"),
        ("//a[. = $name]", {"name": None}, "give text or a number"),
    ],
)
def test_a_bad_expression_is_a_usage_error(expression, variables, message):
    with pytest.raises(UsageError, match=message):
        root_of(SHOP).xpath(expression, **variables)


TAGS = [
    *("a", "b", "p", "div", "table", "td", "svg", "title", "style", "script", "template", "noscript", "source"),
    *("wbr", "pre", "h1", "li", "fb:like", "x'y"),
]
ATTRIBUTES = ["", " class='a b'", " href=x", " xlink:href=x", " type=A", " @a {b}=1 c\"d=''"]
TEXTS = ["x", " ", "&lt;wbr>", "<!--a--b-->", "<?php ?>", "\x01", "&#13;"]
PIECES = [*(f"<{a}{b}>" for a in TAGS for b in ATTRIBUTES), *(f"</{each}>" for each in TAGS * 2), *TEXTS * 6]
STEPS = ["*", "a", "p[2]", "*[@href]", "*[@type='a']", "*[contains(@class, 'b')]", "*/*", "div//*"]
PATHS = list(map("".join, itertools.product(["//", ".//", ""], STEPS, ["", "/text()", "//text()", "/@href"])))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=4, max_size=14))
def test_xpath_sees_the_tree_that_css_sees(pieces):
    root = root_of("".join(pieces))
    elements = root.css("*")
    assert root.xpath("descendant::*") == elements
    assert [each.xpath_first("..") for each in elements] == [each.parent for each in elements]
    assert root.xpath("string()") == [root._node.text()]
    context = elements[min(2, len(elements) - 1)]
    for path in PATHS:
        assert context.xpath(path) == context.xpath(f"({path})"), path  # In brackets, it is left to lxml.


@pytest.mark.parametrize("depth", [3000, 100_000])
def test_xpath_finds_what_is_deeply_nested(depth):
    assert root_of("<div>" * depth + "<p>deep").xpath_first("//*[text() = 'deep']").tag == "p"


FEED = """<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY big "expanded"><!ENTITY file SYSTEM "secret.txt">]>
<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><atom:link href="/feed" xml:lang="en"/>
<item><title>A &amp; B&nbsp;&big;&#1;&#xD800;&file;&#x21;</title><link>http://a.test/?a=1&b=2</link><pubDate>Monday</pubDate>
<guid isPermaLink="false">1</guid><dc:creator>Ann</dc:creator><description><![CDATA[<p>Hi</p>]]></description></item>
</channel></rss>"""


@pytest.mark.lowest_versions
def test_a_feed_is_read_as_xml(page_of):
    page = page_of(FEED, "application/rss+xml")
    assert page.xpath("//link/text()") == [page.css_first("item > link").text] == ["http://a.test/?a=1&b=2"]
    assert page.xpath("//title/text()") == ["A & B\xa0&big;&file;!"]
    assert (page.xpath("//pubDate/text()"), page.xpath("//pubdate")) == (["Monday"], [])
    assert page.xpath_first("//atom:link").attrs == {"href": "/feed", "xml:lang": "en"}
    assert page.xpath("//a:link/@href", namespaces={"a": "http://www.w3.org/2005/Atom"}) == ["/feed"]
    item = page.css_first("item")
    assert [each.tag for each in item.children] == ["title", "link", "pubDate", "guid", "dc:creator", "description"]
    assert (item.xpath("dc:creator/text()"), item.xpath_first("description").text) == (["Ann"], "<p>Hi</p>")
    assert (item.css_first("guid")["isPermaLink"], item.css_first("pubDate").text) == ("false", "Monday")
    assert item.css_first("pubDate").html.endswith(">Monday</pubDate>")
    assert (item.parent.parent.tag, item.parent.parent.parent) == ("rss", None)


@pytest.mark.parametrize("content_type", ["text/xml", "text/html", "text/plain"])
def test_a_sitemap_needs_no_namespace_nor_the_right_type(page_of, content_type):
    sitemap = "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'><url><loc>/a</loc><lastMod>1</lastMod></url>"
    assert page_of(sitemap, content_type).xpath("/urlset/url[lastMod mod 2 = 1 and loc]/loc/text()") == ["/a"]


def test_a_page_that_is_no_markup_has_nothing_to_select(page_of):
    page = page_of('{"a": "<table>"}', "application/json")
    assert (page.css("*"), page.xpath("//*"), page.xpath_first("//*"), page.tables()) == ([], [], None, [])
    assert page.structured == {"json-ld": [], "microdata": [], "opengraph": {}}


def test_relatives_are_elements():
    root = root_of(SHOP)
    first, second, third = root.css_first("ul").children
    assert (first.previous_sibling, first.next_sibling, third.previous_sibling) == (None, second, second)
    assert (second.siblings, third.next_sibling, second.parent["id"]) == ([first, third], None, "list")
    assert (root.parent, root.siblings) == (None, [])
    assert root != root_of(SHOP)


def test_an_element_does_not_find_itself():
    outer = root_of("<div id=a><div id=b hidden></div></div>").css_first("div")
    inner = outer.css_first("div, #b")
    assert (outer.css("div, #b"), inner.css_first("div")) == ([inner], None)
    assert (inner["hidden"], inner.get("hidden"), inner.get("no"), inner.get("no", "x")) == ("", "", None, "x")
    with pytest.raises(KeyError):
        inner["no"]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p id=x> a\n b </p>", "a b"),
        ("<pre id=x>\nif a:\n  <b>b</b>\n</pre>", "if a:\n  b\n"),
        ("<pre><code id=x>a\n  b</code></pre>", "a\n  b"),
        ("<pre id=x>a<br><br> b<div> c</div><div>d</div>e</pre>", "a\n\n b\n c\nd\ne"),
        ("<div id=x>Run\n it:<pre>  a\n  b\n</pre> and  see<script>no</script></div>", "Run it:\n  a\n  b\nand see"),
        ("<textarea id=x>a\n  b</textarea>", "a\n  b"),
        ("<script id=x>// a\nb = '  '</script>", "// a\nb = '  '"),
    ],
)
def test_preformatted_text_keeps_its_white_space(markup, text):
    assert root_of(markup).css_first("#x").text == text


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("", []),
        ("<tr><th>A<th>B", []),
        ("<tr><th>A<th>B<tr><td>1<br>x<td>2<tr><tr><td>3", [{"A": "1 x", "B": "2"}, {"A": "3", "B": ""}]),
        ("<tr><th>UPC<td><tr><th>Tax<td>2", [{"1": "UPC", "2": ""}, {"1": "Tax", "2": "2"}]),
        ("<tr><td><th>A<th>A<th>A 2<tr><th>r<td>1<td>2<td>3", [{"1": "r", "A": "1", "A 3": "2", "A 2": "3"}]),
        ("<tr><th>A<th><tr><td>1<td>2<td>3", [{"A": "1", "2": "2", "3": "3"}]),
        ("<tr><th>A<th>B<td><tr><td>1<td>2<td>edit", [{"A": "1", "B": "2", "3": "edit"}]),
        (
            "<tr><th colspan=3>Title<tr><th rowspan=2>A<th colspan=2>B<tr><th>x<th>y<tr><td>1<td>2<td>3",
            [{"A": "1", "B / x": "2", "B / y": "3"}],
        ),
        (
            "<thead><tr><td>A<td>B<tfoot><tr><td colspan=100>sum<tbody><tr><td rowspan=0>1<td>2<tr><td>3",
            [{"A": "1", "B": "2"}, {"A": "1", "B": "3"}, {"A": "sum", "B": "sum"}],
        ),
        (
            "<tr><th>A<th>B<tr><th colspan=2>Part<tr><td>A<td rowspan=x>B<tr><th>A<th>B",
            [{"A": "Part", "B": "Part"}, {"A": "A", "B": "B"}],
        ),
    ],
)
def test_a_table_is_rows_by_heading(rows, expected):
    assert root_of(f"<table>{rows}</table>").tables() == [expected]


def test_each_table_keeps_its_own_rows(page_of):
    huge = "<table>" + "<tr><td colspan=1000 rowspan=0>x" * 2000 + "</table>"
    page = page_of(f"{huge}<table><tr><th>A<tr><td>a<table id=in><tr><th>B<tr><td>b</table></table>")
    assert page.tables() == [[], [{"A": "a B b"}], [{"B": "b"}]]
    assert page.css_first("#in").tables() == [[{"B": "b"}]]


def test_json_ld_as_templates_write_it(page_of):
    scripts = [
        '{"@context": "c", "@graph": [{"n": 1}, {"n": 2, "@context": "d"}]}',
        '/*<![CDATA[*/ [{"n": "a\nb"}, null] /*]]>*/',
        '<!-- {"n": [3,], // note\n "u": "http://a/*,]",}; {"n": "it\\\'s \\d"} -->',
        "{&quot;n&quot;: NaN}",
        '{"n": "a "quote", b", "m": ""c""}',
        '{"n": "a" "m": "b"}',
        "[" * 100_000,
        "",
    ]
    page = page_of("".join(f"<script type='application/ld+json'>{each}</script>" for each in scripts))
    assert page.structured["json-ld"] == [
        {"@context": "c", "n": 1},
        {"@context": "d", "n": 2},
        {"n": "a\nb"},
        {"n": [3], "u": "http://a/*,]"},
        {"n": "it's \\d"},
        {"n": None},
        {"n": 'a "quote", b', "m": '"c"'},
    ]


def test_microdata_and_open_graph(page_of):
    page = page_of(
        """<meta property=og:title content=T><meta name=og:title content=T><meta property=og:image content=a>
        <meta property=og:image content=b><meta property=article:tag content=c><meta name=twitter:card content=d>
        <div itemscope itemtype=https://schema.org/Product itemref=more><h1 itemprop="name alias"> A\n<b>B</b></h1>
        <img itemprop=image src=a.png><p itemprop=offers itemscope itemtype=https://schema.org/Offer id=o itemref=o>
        <span itemprop=price content=5>£5</span><time itemprop=until datetime=2030>Soon</time></div>
        <p id=more><a itemprop=image href=/b.png></a></p><p itemprop=stray itemscope itemtype=urn:x itemid=#i>"""
    )
    assert page.structured["opengraph"] == {"og:title": "T", "og:image": ["a", "b"], "article:tag": "c"}
    product = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": "A B",
        "alias": "A B",
        "image": [page.url + "a.png", page.url + "b.png"],
        "offers": {"@type": "Offer", "price": "5", "until": "2030"},
    }
    assert page.structured["microdata"] == [product, {"@type": "urn:x", "@id": page.url + "#i"}]


def test_items_that_multiply_by_reference_are_left_out(page_of):
    links = "".join(f"<p id=n{n} itemprop='a b' itemscope itemref='n{n + 1} n0'></p>" for n in range(40))
    page = page_of(f"<p itemscope><b itemprop=kept>1</b></p><p itemscope itemref=n0></p>{links}")
    assert page.structured["microdata"] == [{"kept": "1"}]
