"""What most pages of a site repeat is no part of their main text. What only looks like it stays."""

import json

import pytest

from tests.helpers import cli, links, rows

APPEAL = "Our harbour notes are free, and stay so because readers like you give a little every month."
CAUTION = "This call needs a key with the right to read, which the harbour master hands out on request."


def story(number, part="first"):
    return f"The {part} report of week {number} tells how the tide came over the quay and what was done about it."


def site_of(template, count=6, folder=""):
    pages = {f"/{folder}{n}": f"<title>Week {n}</title>" + template(n) for n in range(count)}
    return {"/": links(*pages), **pages}


def note(n, appeal=APPEAL):
    return (
        f"<h1>Week {n}</h1><p>{story(n)}<p>{appeal}<p>{story(n, 'second')}"
        f"<h2>Support us</h2><p>{appeal.upper()}<p><a href=/>All notes</a>"
    )


def lines(collection, url):
    return collection.page(url).content.text.split("\n")


@pytest.mark.on_both
def test_an_appeal_on_every_page_goes_from_each_export_of_text(serve, crawl, tmp_path):
    site = serve(site_of(note))
    collection = crawl(site.url)
    assert lines(collection, site / "3") == ["Week 3", story(3), story(3, "second")]
    assert collection.page(site / "3").markdown == f"# Week 3\n\n{story(3)}\n\n{story(3, 'second')}"
    cli("export", "markdown", "-o", tmp_path / "md")
    cli("export", "llms", "-o", tmp_path / "llms")
    exports = [
        json.dumps(rows(cli("export", "pages", "--text"))),
        json.dumps(rows(cli("export", "chunks"))),
        "".join(path.read_text() for path in (tmp_path / "md").rglob("*.md")),
        (tmp_path / "llms/llms-full.txt").read_text(),
    ]
    for export in exports:
        assert story(5, "second") in export
        assert "give a little" not in export.lower()
    assert APPEAL in json.dumps(rows(cli("export", "chunks", "--select", "body")))


@pytest.mark.parametrize(
    ("template", "kept"),
    [
        (lambda n: f"<p>{story(n)}<h2>Access</h2><p>{CAUTION}<h2>Result</h2><p>{story(n, 'last')}", ["Access", CAUTION, "Result"]),
        (lambda n: f"<p>{story(n)}<h2>Example</h2><pre>{CAUTION}</pre>", ["Example", CAUTION]),
        (lambda n: f"<p>{story(n)}<table><tr><th>key<td>{CAUTION}</table><dl><dt>key<dd>{CAUTION}</dl>", [f"key {CAUTION}", CAUTION]),
        (lambda n: f"<h2>Method</h2><ol><li>{CAUTION}<li>{story(n)}</ol><ul><li>{APPEAL}<li>{n}</ul>", ["Method", CAUTION, APPEAL]),
        (lambda n: f"<h2>Notes</h2><p>{APPEAL}<p>{story(n)}", ["Notes", APPEAL]),
        (lambda n: f"<p>{story(n)}<p>£12<p>In stock", ["£12", "In stock"]),
        (lambda n: f"<h1>Compass, size {n}</h1><p>{APPEAL}", [APPEAL]),
        (lambda n: "".join(f"<p>{story(part, 'long')}" for part in range(100, 120)) + f"<p>{story(n)}", [story(100, "long")]),
        (lambda n: f"<p>{story(n)}<p>{APPEAL if n < 3 else ''}", [APPEAL]),
    ],
    ids=["a section", "code", "data", "steps", "a heading over more", "values", "variants", "an article above its comments", "a few pages"],
)  # fmt: skip
def test_content_that_other_pages_have_too_stays(serve, crawl, template, kept):
    site = serve(site_of(template))
    assert set(kept) <= set(lines(crawl(site.url), site / "1"))


def test_a_large_folder_is_judged_by_its_own_pages(serve, crawl):
    pages = site_of(lambda n: f"<p>{story(n, 'plain')}", 70, "archive/") | site_of(note, 30, "notes/")
    site = serve(pages | {"/": links(*pages)})
    assert APPEAL not in lines(crawl(site.url), site / "notes/3")


def test_chunks_since_a_cursor_follow_what_the_site_comes_to_repeat(serve, crawl):
    site = serve(site_of(note, 7))
    store = {}
    cursor = 0

    def catch_up(collection):
        nonlocal store, cursor
        for chunk in collection.chunks(since=cursor):
            cursor = chunk.cursor
            if chunk.action == "add":
                store[chunk.id] = chunk
            elif chunk.id:
                del store[chunk.id]
            else:
                store = {name: each for name, each in store.items() if each.page != chunk.page}
        assert store.keys() == {chunk.id for chunk in collection.chunks()}
        return "".join(chunk.text for chunk in store.values())

    assert APPEAL in catch_up(crawl(site.url, max_pages=3))
    collection = crawl(site.url, max_pages=100)
    assert APPEAL not in catch_up(collection)
    collection.forget(site / "2")
    assert [(chunk.action, chunk.page) for chunk in collection.chunks(since=cursor)] == [("delete", site / "2")]
    assert story(2) not in catch_up(collection)
    for page in "013":
        collection.forget(site / page)
    assert APPEAL in catch_up(collection)


def test_a_callback_gets_each_page_by_itself(serve, crawl):
    site = serve(site_of(note, 12))
    texts = []
    crawl(site.url, on_page=lambda page: texts.append(page.content.text))
    assert sum(APPEAL in text for text in texts) == 12
