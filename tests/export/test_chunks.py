import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rorqual
from rorqual.export.chunks.cutting import cut
from rorqual.lab import Reply
from tests.helpers import cli, links, rows, text
from tests.support.pdf import pdf_of


def applied(store, changes):
    for change in changes:
        if change.action == "add":
            store[change.id] = change[:6]
        elif change.id:
            del store[change.id]
        else:
            store = {name: chunk for name, chunk in store.items() if chunk[5] != change.page}
    return store


def test_chunks_follow_a_site_through_changes_removals_and_forgetting(serve, crawl):
    guide = "<title>Guide</title><h1>Guide</h1><h2 id=a>Start</h2><p>One.</p><h2 id={}>Next</h2><p>Two.</p><h2>End</h2><p>{}"
    site = serve(
        {
            "/": links("guide", "goes", "secret", "a.pdf", "a.txt"),
            "/guide": guide.format("b", "Old."),
            "/goes": "<p>Going",
            "/secret": "<p>Secret",
            "/a.pdf": Reply(pdf_of("Printed"), content_type="application/pdf"),
            "/a.txt": text("Typed"),
        }
    )
    collection = crawl(site.url)
    printed = rows(cli("export", "chunks"))
    assert [
        (row["url"], row["title"], row["headings"], row["text"]) for row in printed if row["page"] == site / "guide"
    ] == [
        (site / "guide#a", "Guide", ["Guide", "Start"], "# Guide\n\n## Start\n\nOne."),
        (site / "guide#b", "Guide", ["Guide", "Next"], "## Next\n\nTwo."),
        (site / "guide", "Guide", ["Guide", "End"], "## End\n\nOld."),
    ]
    assert {"Printed", "```\nTyped\n```"} < {row["text"] for row in printed}
    store = applied({}, collection.chunks(since=0))
    assert store.keys() == {row["id"] for row in printed}

    site.routes["/guide"] = guide.format("moved", "New.")
    del site.routes["/goes"]
    rorqual.recrawl("crawl", all=True)
    collection.forget(site / "secret")
    changes = list(collection.chunks(since=printed[-1]["cursor"]))
    assert sorted((each.action, each.url, each.text, bool(each.id)) for each in changes) == [
        ("add", site / "guide", "## End\n\nNew.", True),
        ("add", site / "guide#moved", "## Next\n\nTwo.", True),
        ("delete", site / "goes", None, True),
        ("delete", site / "guide", None, True),
        ("delete", site / "secret", None, False),
    ]
    assert applied(store, changes) == applied({}, collection.chunks())
    assert list(collection.chunks(since=changes[-1].cursor)) == []
    for wrong in {"max_chars": 0}, {"since": 10**6}, {"select": "<"}:
        with pytest.raises(rorqual.UsageError):
            collection.chunks(**wrong)


def test_code_and_rows_that_fit_are_not_cut():
    code = "```py\none = 1\n\ntwo = 2\n```"
    assert cut(["Some words before.", code], 30) == ["Some words before.", code]
    assert cut([code], 20) == ["```py\none = 1\n\n```", "```py\ntwo = 2\n```"]
    nested = "  ```\n  a\n\n  b\n  ```"
    assert cut([f"- An item here\n\n{nested}"], 25) == ["- An item here", nested]
    head = "| a | b |\n| --- | --- |\n"
    long_row = f"| {'word ' * 5}| 6 |"
    assert cut([f"{head}| 1 | 2 |\n| 3 | 4 |\n{long_row}"], 35) == [f"{head}| 1 | 2 |", f"{head}| 3 | 4 |", long_row]
    assert cut(["# Head", "One two. Three four five."], 25) == ["# Head\n\nOne two.", "Three four five."]


@settings(max_examples=100)
@given(
    st.lists(
        st.lists(st.sampled_from(["x", "yy", " ", ". ", "\n", "```", "\n```\n", "# ", "|\n| - |\n", "|", "> "])).map(
            "".join
        )
    ),
    st.integers(1, 40),
)
def test_pieces_keep_to_the_limit_and_lose_no_word(blocks, limit):
    pieces = cut(blocks, limit)
    assert all(0 < len(piece) <= limit for piece in pieces)
    kept = iter(re.findall("[xy]", "".join(pieces)))
    assert all(letter in kept for letter in re.findall("[xy]", "".join(blocks)))


def test_llms_txt_lists_the_pages_by_folder(serve, crawl):
    home = "<title>Krill</title><meta name=description content='All about\n krill'><h1>Krill</h1><p>Welcome.</p>"
    site = serve(
        {
            "/": f"{home}<nav>{links('api/a(1)', 'api/copy', 'about', 'hidden', 'missing')}</nav>",
            "/api/a(1)": "<title>a[0] *</title><p>First.",
            "/api/copy": "<title>a[0] *</title><p>First.",
            "/about": "<p>Us.",
            "/hidden": "<meta name=robots content=noindex><p>Hidden.",
        }
    )
    collection = crawl(site.url)
    assert "Wrote 3 pages" in cli("export", "llms", "-o", "out", "--select", "h1, p").stderr
    assert collection.export_llms("out", site="other.test").pages == 0
    assert Path("out/llms.txt").read_text() == (
        f"# Krill\n\n> All about krill\n\n## Pages\n\n- [Krill]({site.url}): All about krill\n- [about]({site / 'about'})\n"
        f"\n## api\n\n- [a(0) \\*]({site / 'api/a%281%29'})\n"
    )
    assert (
        Path("out/llms-full.txt")
        .read_text()
        .startswith(f"# Krill\n\nSource: {site.url}\n\nWelcome.\n\n# about\n\nSource: {site / 'about'}\n\nUs.\n\n")
    )
    with pytest.raises(rorqual.UsageError, match="--since"):
        collection.export_llms("out", since=0)
