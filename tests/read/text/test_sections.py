import pytest

from rorqual.read.document import Document
from rorqual.read.text import content_and_markdown, sections_of

URL = "http://example.test/page"


def html(body):
    return Document(URL, f"<!doctype html><body id=top><main id=main>{body}</main>".encode(), "text/html", "utf-8")


@pytest.mark.parametrize(
    ("markup", "fragment"),
    [
        ("<h2 id=a>Two</h2>", "#a"),
        ("<h2><span id=a>Two</span></h2>", "#a"),
        ("<h2><a name=a></a>Two</h2>", "#a"),
        ("<a name=a></a>\n<h2>Two</h2>", "#a"),
        ("<h2>Two<span><a href=#a id=a>#</a></span></h2>", "#a"),
        ("<div id=a>\n<div><div><div><h2>Two</h2></div></div></div></div>", "#a"),
        ("<section id=a><h2>Two</h2></section>", "#a"),
        ("<h2 id='/é b'>Two</h2>", "#%2F%C3%A9%20b"),
        ("<section id=a><p>Before.</p><h2>Two</h2></section>", ""),
        ("<p id=a>Before.</p><h2>Two</h2>", ""),
    ],
)
def test_a_section_has_the_anchor_at_its_heading(markup, fragment):
    last = sections_of(html(f"<h1>One</h1><p>First.</p>{markup}<p>Second.</p>"), URL)[-1]
    assert (last.headings, last.url, last.blocks) == (("One", "Two"), URL + fragment, ["## Two", "Second."])


def test_a_section_goes_on_after_a_note_in_it():
    (section,) = sections_of(
        html("<h2 id=a>Locks</h2><div class=note><h3>Note</h3><p>Mind.</p></div><p>More.</p>"), URL
    )
    assert (section.headings, section.blocks) == (("Locks",), ["## Locks", "### Note", "Mind.", "More."])


def test_sections_make_up_the_markdown():
    page = html("<p>Lead.</p><h1>A</h1><h3>B <code>b</code></h3><pre># code\n\nmore</pre><h2>C</h2><p>End.</p>")
    sections = sections_of(page, URL)
    assert [each.headings for each in sections] == [(), ("A",), ("A", "B b"), ("A", "C")]
    assert "\n\n".join(block for each in sections for block in each.blocks) == content_and_markdown(page)[1]


def test_a_route_names_a_place_only_as_its_router_does():
    page = html("<h1 id=a>A</h1><p>One.</p><h2 id=b><a href='#/guide?id=b'>B</a></h2><p>Two.</p>")
    assert [each.url for each in sections_of(page, f"{URL}#/guide")] == [f"{URL}#/guide", f"{URL}#/guide?id=b"]


def test_a_markdown_file_is_cut_at_headings_outside_code():
    text = "Top\n===\n\nOne.\n## The `a*b` [call](x) ##\n```sh\n# comment\n\nls\n```\nTwo."
    sections = sections_of(Document(URL, text.encode(), "text/markdown", "utf-8"), URL)
    assert [each.headings for each in sections] == [("Top",), ("Top", "The a*b call")]
    assert sections[1].blocks[1:] == ["```sh\n# comment\n\nls\n```", "Two."]
