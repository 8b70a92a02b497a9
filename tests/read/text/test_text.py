import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from benchmarks import layouts
from benchmarks.markdown_cases import BASE, CASES, rendered, tidy
from rorqual.model.records import Content
from rorqual.read.document import Document
from rorqual.read.files import reader
from rorqual.read.metadata import metadata_of
from rorqual.read.text import content_and_markdown, content_of, html_tree, main_content, text_as_markdown
from rorqual.read.text.anchors import anchors_of
from tests.support.pdf import pdf_of

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


def document(body, media_type="text/html", charset=None, url=BASE):
    return Document(url, body.encode() if isinstance(body, str) else body, media_type, charset)


def markdown(body, select="body"):
    return content_and_markdown(document(body), select)[1]


def words(text):
    return re.findall(r"\w+", text)


@pytest.mark.parametrize(("page", "truth"), [pytest.param(*case, id=name) for name, *case in layouts.pages()])
def test_the_main_text_of_common_layouts(page, truth):
    assert words(content_of(document(page)).text) == words(truth)
    assert content_and_markdown(document(page))[0] == content_of(document(page))


def test_a_link_in_a_drawing():
    page = document('<p>Tides <svg><a xlink:href="#chart" class="headerlink"><text>map</text></a></svg>')
    assert anchors_of(html_tree(page._replace(body=page.body.replace(b"#chart", b"/chart"))))[0][1] == "map"
    assert content_of(page).text == "Tides"


def test_anchors_are_of_the_whole_page_and_headings_of_its_content():
    content = content_of(document("""<title>A  page</title><base href="/b/"><nav><h2>Menu</h2><a href="x#top"><img alt="Logo"></a></nav>
        <main><h1>Head<a href="#h">¶</a></h1><p>un<b>break</b>able<br>next</p><a href="y"><div>one</div><div>two</div></a>
        <script>no</script><pre>a\n  b</pre><table><tr><td>c<td>d</table></main>"""))  # fmt: skip
    assert (content.text, content.title, content.headings, content.anchors) == (
        "Head\nunbreakable\nnext\none\ntwo\na\nb\nc d",
        "A page",
        ("Head",),
        (("http://site.test/b/x", "Logo"), ("http://site.test/b/y", "one two")),
    )


@pytest.mark.parametrize(
    "kept",
    [
        '<section id="navigation"><h2>Navigation</h2><p>kept</p></section>',
        '<section id="cookie-objects"><p>kept</p></section>',
        '<aside class="footnote">kept</aside>',
        '<pre><div class="comments">kept</div></pre>',
        '<div role="tabpanel" hidden>kept</div>',
        '<h3><button aria-expanded="false">Why?</button></h3><div class="accordion-panel" hidden>kept</div>',
        "<blockquote>Well<footer>kept</footer></blockquote>",
        '<table><tr><th>Firm<th>Share<tr><td>One<td class="share">kept</table>',
    ],
)
def test_content_that_looks_like_furniture_stays(kept):
    assert "kept" in content_of(document(f"<main><h1>Title</h1><p>{'word ' * 50}</p>{kept}</main>")).text


@pytest.mark.parametrize(("source", "wanted"), CASES.values(), ids=CASES)
def test_markdown_renders_as_the_page_did(source, wanted):
    assert rendered(markdown(source)) == tidy(wanted)


def test_links_are_absolute_and_never_scripts():
    page = '<h2><a href="#t">T</a><a href="#t">¶</a></h2><a href="../a b#c">x</a> <a href="javascript:f()">y</a> <img src="i.png" alt="z"> <img src="data:,1" alt="w"> 10<sup>6</sup>'
    assert markdown(page) == "## T\n\n[x](http://site.test/a%20b#c) y ![z](http://site.test/docs/i.png) w 10^6"


SYNTAX = st.lists(st.sampled_from([*"\\`*_[]()<>!#|~&;:=+-. a1", "amp;", "<b>", "```", "1. ", "---"]), max_size=6)
WRAPPERS = [
    "{}",
    "<b>{}</b>",
    "<i>{}</i>",
    "<s>{}</s>",
    "<code>{}</code>",
    "<a href=/x>{}</a>",
    "<br>{}",
    "<b><s>{}</s></b>",
]
PLACES = ["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<blockquote>{}", "<table><tr><th><th><tr><td>{}<td>.</table>"]


@settings(max_examples=200)
@given(st.sampled_from(PLACES), st.lists(st.tuples(st.sampled_from(WRAPPERS), SYNTAX.map("".join)), max_size=4))
def test_text_stays_text(place, pieces):
    def letters(page):
        return "".join(LexborHTMLParser(page).body.text().split())

    page = place.format("".join(wrapper.format(html.escape(text)) for wrapper, text in pieces))
    assert letters(rendered(markdown(page))) == letters(page)
    text = "\n".join(text for _, text in pieces)
    assert letters(rendered(text_as_markdown(text))) == "".join(text.split())


def test_a_selector_names_the_content():
    page = "<nav class=c>one <b class=c>two</b></nav><p>no</p><pre class=c>a\nb</pre><script class=c>no</script>"
    content, text = content_and_markdown(document(page), ".c")
    assert (content.text, text) == ("one two\na\nb", "one **two**\n\n```\na\nb\n```")
    assert content_and_markdown(document(page), "#none") is None


HOSTILE = {
    "divs": "<div>" * 7000,
    "quotes": "<blockquote>a<ul><li>b" * 3000,
    "fonts": "".join(f"<p><font color=#{n}>a" for n in range(1000)),
    "tables": "<table><tr><th>a<td>" * 1500,
    "furniture": "<div class=menu><h2><a href=/x>a</a>" * 2000,
    "spans": "<table>" + "<tr><th colspan=1000 rowspan=9999>a<td>b" * 1000 + "</table>",
    "ragged rows": "<table><tr>" + "<th>a" * 2000 + "<tr><td>b" * 2000 + "</table>",
    "one link around all": f"<a href=/{'x' * 1900}>" + "<p>a" * 3000,
}


@pytest.mark.parametrize("page", HOSTILE.values(), ids=HOSTILE)
def test_hostile_pages_keep_their_text_and_their_size(page):
    content, text = content_and_markdown(document(page + "<p>end"), "body")
    assert "end" in content.text and "end" in text
    assert len(text) < 100_000 + 25 * len(page)
    assert content_of(document(page + "<p>end")).text


@pytest.mark.parametrize("media_type", ["application/xhtml+xml", "application/xml"])
def test_xhtml(media_type):
    page = '<?xml version="1.0" encoding="koi8-r"?><html><head><script src="a"/><title/></head><body><p>кит<br/><![CDATA[<b> & c]]></p></body></html>'
    assert content_of(document(page.encode("koi8-r"), media_type)).text == "кит\n<b> & c"


@pytest.mark.parametrize(("codec", "label"), [("utf-8", None), ("utf-8-sig", "latin1"), ("utf-16", None), ("cp1252", None), ("mac-roman", "macintosh")])  # fmt: skip
def test_text_files_in_any_encoding(codec, label):
    content, text = content_and_markdown(document("café  <b>\r\n```\x1b\r\n".encode(codec), "text/plain", label))
    assert (content.text, text) == ("café  <b>\n```", "````\ncafé  <b>\n```\n````")


@pytest.mark.parametrize(
    "front",
    ['---\ntitle: "Tides"\nlang: en\n---', "---\n# A note\ntitle: >-\n  Tides\n---", "+++\ntitle = 'Tides'\n+++"],
)
def test_front_matter_gives_a_markdown_file_its_title(front):
    content, markdown = content_and_markdown(document(f"{front}\n\nHigh at six.", "text/markdown"))
    assert (content.title, markdown) == ("Tides", "High at six.")


def test_a_damaged_pdf_is_named_as_such(caplog):
    assert content_of(document(b"%PDF-1.7 cut off", "application/pdf")) is None
    assert "the PDF is damaged" in caplog.text


def test_kinds_of_file():
    notes = "# Notes\n\n```\n# no\n```\n## Two"
    for each in (document(notes, "text/markdown"), document(notes, "application/octet-stream", url="http://h/a.md")):
        assert content_and_markdown(each) == (Content(notes, "Notes", ("Notes", "Two")), notes)
    assert content_and_markdown(document("a,b", "text/csv"))[1] == "```csv\na,b\n```"
    assert content_of(document("<html><p>Log in", "application/pdf")).text == "Log in"
    for body, media_type in (("a{}", "text/css"), ("{}", "application/json"), (b"PK\3\4\0\0", "text/plain")):
        assert content_of(document(body, media_type)) is None
    assert content_of(document("")) == content_of(document("<frameset><frame src=a>")) == Content("")


@pytest.mark.parametrize("media_type", ["application/pdf", "application/octet-stream", "text/html", "text/plain", None])
def test_pdf_under_any_label(media_type):
    content, text = content_and_markdown(document(pdf_of("# One *", "Two", title="Report"), media_type))
    assert (content.text, content.title, text) == ("# One *\nTwo", "Report", "\\# One \\*\n\nTwo")


def test_a_bad_pdf_costs_only_itself(monkeypatch):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    for body in (b"%PDF-1.4\nnothing", pdf_of("Cut")[:60], pdf_of("Secret", trailer=lock)):
        assert content_of(document(body, "application/pdf")) is None
    with monkeypatch.context() as patch:
        patch.setattr(reader, "MAX_SECONDS", 0.2)
        slow = content_of(document(pdf_of("First", b"BT/F 9 Tf(a)Tj ET " * 3_000_000, "Last")))
        assert slow is None or slow.text in ("", "First")
    monkeypatch.setattr(reader, "MAX_PAGES", 2)
    assert content_of(document(pdf_of("a", "b", "c"))).text == "a\nb"


def test_pdfs_in_threads():
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda n: content_of(document(pdf_of(f"File {n}"))).text, range(40))
        assert list(found) == [f"File {n}" for n in range(40)]


def test_one_tree_gives_all_that_separate_ones_do():
    appeal = "Subscribe to our letter, and get all the news of the bay before anybody else does."
    page = document(
        '<title>Krill</title><meta name="author" content="Ada"><h1>Krill</h1>'
        "<p>A rorqual takes in its own weight of water at one gulp, and strains the krill from it.</p>"
        f"<pre>open()<br><br><b>close</b>()\nswallow()</pre><p>{appeal}</p>"
    )
    tree = html_tree(page)
    assert metadata_of(page, tree) == metadata_of(page)
    main = main_content(page, tree=tree)
    assert main.content().text == content_of(page).text
    assert main.markdown() == content_and_markdown(page)[1]
    main.drop_repeated({appeal})
    assert main.markdown().endswith("```\nopen()\n\nclose()\nswallow()\n```")
    assert main.content().text.endswith("\nopen()\nclose()\nswallow()")


def test_a_link_without_text_is_named_by_its_picture_before_any_other_alt():
    page = document('<a href="/a" alt="Out"><img alt="In"></a><a href="/b"><amp-img alt="Fluke"></amp-img></a>')
    assert [text for _, text in content_of(page).anchors] == ["In", "Fluke"]
