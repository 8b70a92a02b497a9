"""Which pages are rendered with no flag."""

import shutil
from itertools import pairwise
from pathlib import Path

import pytest

from rorqual.engine.features.render.evidence import RenderEvidence
from rorqual.engine.features.render.signs import looks_empty, signs_in
from rorqual.lab import Reply
from rorqual.lab.words import prose
from tests.helpers import links, text

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

PROSE = f"<p>{prose(0)}</p>"
SCRIPT = "<script src=/site.js></script>"
SHELL = "<div id=app></div><script>app.innerHTML = `<p>Drawn at ${location.pathname}</p>`</script>"


def script(code):
    return Reply(code, content_type="text/javascript")


def rendered(collection):
    return {page.url.split("/", 3)[3] for page in collection.pages() if page.rendered}


@pytest.fixture
def broken_browser(monkeypatch):
    """The only Chromium on the PATH. It leaves this file if it is started, and then fails."""
    program = Path("bin/chromium").absolute()
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n: > {program}.started\n")
    program.chmod(0o755)
    (program.parent / "mktemp").symlink_to(shutil.which("mktemp"))
    (program.parent / "rm").symlink_to(shutil.which("rm"))
    monkeypatch.setenv("PATH", str(program.parent))
    return Path(f"{program}.started")


@pytest.mark.slow
@needs_chromium
def test_a_kind_of_page_is_rendered_for_as_long_as_that_adds_something(serve, crawl):
    notice = "document.body.insertAdjacentHTML('beforeend', '<p>We use biscuits</p>');"
    routes = {
        "/notice.js": script(notice + "slot.textContent = new Date().toLocaleTimeString()"),
        "/prices.js": script("slot.textContent = 'Costs ' + location.pathname.slice(6) + '99 shillings'"),
        "/site.js": script(""),
    }
    folders = {"blog": "notice", "shop": "prices", "idle": "site"}
    for folder, name in folders.items():
        for number in range(12):
            routes[f"/{folder}/{number}"] = f"{PROSE}<div id=slot></div><script src=/{name}.js></script>"
    talk = "fetch('/said' + location.pathname).then(answer => answer.text()).then(words => slot.textContent = words)"
    routes |= {f"/talk/{number}": f"{PROSE}<div id=slot></div><script>{talk}</script>" for number in range(7)}
    said = {f"/said/talk/{number}": text(f"Comment {number}" * (number > 4)) for number in range(7)}
    site = serve({"/": links(*(path for path in routes if not path.endswith(".js"))), **routes, **said})
    collection = crawl(site.url, tabs=1)

    found = rendered(collection)
    assert {each for each in found if each.startswith("shop")} == {f"shop/{number}" for number in range(12)}
    assert "Costs 1199 shillings" in collection.page(site / "shop/11").text
    assert 1 <= sum(each.startswith("blog") for each in found) <= 7
    assert "Comment 6" in collection.page(site / "talk/6").text
    assert not any(each.startswith("idle") for each in found)
    assert len(site.asked) == len(set(site.asked))


def test_a_site_with_no_sign_of_need_starts_no_browser(serve, crawl, broken_browser):
    analytics = "<script>(function(d){d.head.appendChild(d.createElement('script'))})(document)</script>"
    page = f"{PROSE}<div class=clearer></div><div id=fb-root></div><span id=part></span>{SCRIPT}{analytics}"
    site = serve(
        {"/": page + links("/search.html"), "/search.html": f"{page}<ul id=hits></ul>", "/site.js": script("")}
    )
    assert crawl(site.url, chromium_sandbox=False).result.notes == []
    assert not broken_browser.exists()

    crawl(serve({"/": f"{PROSE}<ul></ul>{SCRIPT}"}).url, "bare", assets=False, chromium_sandbox=False)
    assert not broken_browser.exists()

    crawl(serve({"/": SHELL}).url, "app", assets=False, chromium_sandbox=False)
    assert broken_browser.exists()


@needs_chromium
def test_without_a_browser_the_shells_are_counted_and_rendered_once_there_is_one(serve, crawl, monkeypatch):
    site = serve({"/": PROSE + links("/a", "/b"), "/a": Reply(SHELL, headers={"ETag": '"1"'}), "/b": SHELL})
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        collection = crawl(site.url)
    [note] = collection.result.notes
    assert note.startswith("2 pages came as an empty shell")
    assert "install" in note
    assert "no browser" in collection.why(site / "a").detail

    collection = crawl()
    assert collection.result.notes == []
    assert collection.page(site / "a").content.text == "Drawn at /a"
    assert sorted(site.asked) == ["/", "/a", "/a", "/b", "/b"]


def test_a_browser_that_does_not_start_stops_no_crawl_that_did_not_ask_for_it(serve, crawl, broken_browser):
    site = serve({"/": SHELL + links("/next"), "/next": text("Next")})
    collection = crawl(site.url)
    assert "--no-chromium-sandbox" in collection.result.notes[-1]
    crawl()
    assert site.asked == ["/", "/next"]


def test_a_kind_that_was_given_up_is_tried_at_widening_intervals_even_after_a_resume():
    evidence = RenderEvidence("")
    tried = []
    for number in range(5000):
        if kind := evidence.kind_to_try(f"http://a.test/{number}", f"{PROSE}<ul></ul>{SCRIPT}".encode()):
            tried.append(number)
            evidence.learn(kind, set(), set())
        if number == 10:
            evidence = RenderEvidence(evidence.notes())
    gaps = [later - earlier for earlier, later in pairwise(tried)]
    assert gaps[:3] == [1, 1, 32]
    assert gaps == sorted(gaps)
    assert len(tried) < 12


def test_a_page_marked_noindex_is_no_sample_unless_all_are_marked():
    plain = f"{PROSE}<ul></ul>{SCRIPT}".encode()
    marked = b'<meta name="robots" content="noindex,nofollow">' + plain
    evidence = RenderEvidence("")
    tried = [evidence.kind_to_try("http://a.test/", html) is not None for html in (marked, plain, marked)]
    assert tried == [True, True, False]


@pytest.mark.parametrize(
    ("markup", "has_sign"),
    [
        ("<div id=reviews>\n</div>", True),
        ("Price: <span class='big price'></span>", True),
        ("<div class=comments></div>", True),
        ("<span class=icon-list></span><span id=comments></span><span></span>", False),
        ("<table><tbody></tbody></table>", True),
        ("<p>Loading reviews…</p>", True),
        ("<BUTTON><b>Load more</b></BUTTON>", True),
        ("<noscript><p>Please turn on JavaScript</p></noscript>", True),
        ("<tide-table day=1>Soon</tide-table>", True),
        ("<a href='#/guide'>Guide</a>", True),
        ("<script>fetch('/news')</script>", True),
        ("<div id=ad-top></div><div class=row></div><a id=part></a>", False),
        ("<p>Loading a ship takes a day or two, and unloading it takes as long again.</p>", False),
        ("<button>Menu</button><button>Add to cart</button>", False),
        ("<pre>fetch('/news')</pre>", False),
        ("<noscript><img src=/pixel></noscript><p>About JavaScript</p>", False),
    ],
)
def test_signs_in_a_page_that_has_text(markup, has_sign):
    assert bool(signs_in("http://a.test/", f"{PROSE}{markup}{SCRIPT}".encode())) == has_sign


@pytest.mark.parametrize(
    ("html", "is_empty"),
    [
        ("<p>Short</p>", False),
        ("<!-- <script src=a.js></script> --><p>Short</p>", False),
        ('<script src=a.js></script><p title="a > ' + "word " * 100 + '">', True),
        ("<script src=a.js></script><noscript>" + "Turn scripts on. " * 30, True),
        ('<script type="application/ld+json">{}</script>', False),
        ("<script type=module>go()</script>" + "<p>word " * 100, False),
        ('<div id="root"> </div><script type="text/javascript">go()</script>' + "<p>word " * 100, True),
    ],
)
def test_a_shell_looks_empty_without_its_scripts(html, is_empty):
    assert looks_empty(html.encode()) == is_empty
