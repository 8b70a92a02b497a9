"""When a tab takes its page's DOM, and what that holds. One crawl renders all the pages."""

import shutil

import pytest

from rorqual.lab import Reply
from tests.helpers import links, text

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")]

SHOW = "const show = words => out.textContent = words; const sleep = ms => new Promise(done => setTimeout(done, ms));"
LATE = {
    "/timer": "setTimeout(() => show('Came'), 2000)",
    "/sleeps": "(async () => { await sleep(700); await sleep(700); show(await (await fetch('/came')).text()) })()",
    "/module": "import('/late.js').then(module => show(module.words))",
    "/worker": """const worker = new Worker(URL.createObjectURL(new Blob(
        ["onmessage = () => setTimeout(() => postMessage('Came'), 1000)"])));
        worker.onmessage = event => show(event.data); worker.postMessage(0)""",
    "/builtins": "setTimeout(() => show('Came'), 200); Array.prototype.map = JSON.stringify = null",
    "/clock": """show('Came'); setInterval(() => document.title = Date.now(), 100);
        (function draw(time) { out.style.opacity = Math.sin(time); requestAnimationFrame(draw) })(0)""",
    "/poll": "show('Came'); (async () => { for (;;) { await fetch('/came?' + Date.now()); await sleep(500) } })()",
}
SHADOW = """<main><p>Before <x-open><b slot=second>two</b>one</x-open> after.</p><x-closed></x-closed>
    <x-parsed><template shadowrootmode=closed><p>Parsed words</p></template></x-parsed></main><script>
    const open = document.querySelector("x-open").attachShadow({mode: "open"});
    open.innerHTML = "<slot></slot> and <slot name=second>none</slot>";
    const closed = document.querySelector("x-closed").attachShadow({mode: "closed"});
    closed.innerHTML = "<p>Closed words <a href=/inner>within</a></p>";
    const sheet = rule => { const made = new CSSStyleSheet(); made.replaceSync(rule); return [made] };
    closed.adoptedStyleSheets = sheet("p { background: url(/shadow" + ".png) }");
    document.adoptedStyleSheets = sheet("b { background: url(/adopted" + ".png) }");
    document.head.appendChild(document.createElement("style")).sheet.insertRule("h1 { background: url(/rule" + ".png) }");
    </script><style>a { -moz-appearance: none }</style>"""
LAZY = """<!doctype html><div style="height: 3000px"></div><img width=9 height=9><div style="height: 3000px"></div><script>
    new IntersectionObserver(([seen]) => { if (seen.isIntersecting) seen.target.src = "/lazy" + ".png" })
        .observe(document.images[0])</script>"""
FEED = """<!doctype html><form><input name=children><input name=childNodes><button>Go</button></form><script>var scheduler = 0; class Comment {}
    const more = () => document.body.insertAdjacentHTML("beforeend", "<p style='height: 1000px'>A &amp;lt; B</p>");
    (onscroll = () => { while (document.body.scrollHeight < scrollY + 2000) more() })()</script>"""
LIST = """<!doctype html><div id=panel style="height: 400px; overflow: auto">
    <ul id=list style="height: 3000px; margin: 0; position: relative"></ul></div><script>
    const row = () => document.createElement("li");
    const pool = Array.from({length: 14}, row);
    (panel.onscroll = () => {
        const first = Math.max(0, Math.min(46, Math.floor(panel.scrollTop / 50) - 3));
        list.replaceChildren(...pool.map((old, index) => Object.assign(%s, {
            textContent: "Row " + (first + index), style: `position: absolute; height: 50px; top: ${(first + index) * 50}px`,
        })));
    })()</script>"""


STORES = """<p id=out></p><script type=module>
    const found = [document.cookie, localStorage.length, sessionStorage.length, (await indexedDB.databases()).length, name];
    out.textContent = found.join("|");
    document.cookie = "seen=1; path=/"; sessionStorage.seen = name = "1"; indexedDB.open("seen");
    onpagehide = () => { localStorage.seen = 1; document.cookie = "left=1" };
    onbeforeunload = () => { while (location.pathname === "/2"); };
    alert("Hello")</script>"""


def test_a_page_finds_nothing_of_the_last_one_in_its_tab(serve, crawl):
    pages = {f"/{number}": STORES for number in range(5)}
    site = serve({"/": links(*pages), **pages})
    collection = crawl(site.url, tabs=1, render_timeout=4, soft_404s=False)
    assert [collection.page(site.origin + path).css_first("#out").text for path in pages] == ["|0|0|0|"] * 5


def test_a_page_gets_its_cookies_its_worker_and_a_picture_that_loads(serve, crawl):
    page = """<p id=out></p><p id=far></p><img src=/photo.png onerror="this.remove()"><script>
        out.textContent = document.cookie;
        Object.assign(new Worker("/work.js"), {onmessage: event => far.textContent = event.data}).postMessage(0);
        const picture = Object.assign(new Image(), {src: "/face" + ".png", onload: () => document.body.append(picture)});
        new Image().src = "/pixel" + ".gif?id=1"; fetch("/collect?id=1")</script>"""
    work = Reply(
        "onmessage = async () => postMessage(await (await fetch('/came')).text())", content_type="text/javascript"
    )
    routes = {
        "/": Reply(status=302, headers={"Location": "/next", "Set-Cookie": "session=1; HttpOnly"}),
        "/next": Reply(page, headers={"Set-Cookie": "csrftoken=abc"}),
        "/work.js": work,
        "/came": text("Came"),
    }
    site = serve(routes)
    stored = crawl(site.url).page(site / "next")
    assert [each.text for each in stored.css("p")] == ["csrftoken=abc", "Came"]
    assert len(stored.css("img")) == 2
    assert set(site.asked) == {*routes, "/photo.png", "/face.png"}


def test_a_redirected_module_imports_from_where_it_came(serve, crawl):
    routes = {
        "/latest.js": Reply(status=302, headers={"Location": "/v2/main.js"}),
        "/v2/main.js": Reply(
            "out.textContent = (await import('./' + 'words.js')).words", content_type="text/javascript"
        ),
        "/v2/words.js": Reply("export const words = 'Came'", content_type="text/javascript"),
    }
    site = serve({"/": "<p id=out></p><script type=module src=/latest.js></script>", **routes})
    assert crawl(site.url).page(site.url).css_first("#out").text == "Came"
    assert sorted(site.asked) == ["/", *routes]


def test_a_tab_waits_for_what_is_pending_and_takes_all_that_was_shown(serve, crawl, subtests):
    pages = {path: f"<p id=out>Loading</p><script>{SHOW} {code}</script>" for path, code in LATE.items()}
    pages |= {"/shadow": SHADOW, "/lazy": LAZY, "/feed": FEED, "/removed": LIST % "row()", "/reused": LIST % "old"}
    module = Reply("export const words = 'Came'", content_type="text/javascript")
    site = serve({"/": links(*pages), **pages, "/came": text("Came"), "/late.js": module, "/inner": "Inner"})
    collection = crawl(site.url, render="auto", max_scrolls=2)

    for path in LATE:
        with subtests.test(path):
            page = collection.page(site.origin + path)
            assert page.css_first("#out").text == "Came"
            assert (page.detail is None) == (path != "/builtins")
    with subtests.test("a poll is not waited out"):
        assert sum(target.startswith("/came?") for target in site.asked) < 20
    with subtests.test("shadow DOM"):
        page = collection.page(site / "shadow")
        assert [each.text for each in page.css("p")] == [
            "Before one and two after.",
            "Closed words within",
            "Parsed words",
        ]
        assert "Closed words" in page.content.text
        assert "/inner" in site.asked
    with subtests.test("styles and lazy images"):
        assert {"/shadow.png", "/adopted.png", "/rule.png", "/lazy.png"} <= set(site.asked)
        assert "a { -moz-appearance: none }" in [each.text for each in page.css("style")]
    with subtests.test("an endless feed ends at --max-scrolls"):
        page = collection.page(site / "feed")
        assert (page.css_first("p").text, page.detail) == ("A &lt; B", None)
        assert 3 < len(page.css("p")) < 10
    for path in ("removed", "reused"):
        with subtests.test(f"rows that are {path}"):
            assert [row.text for row in collection.page(site / path).css("li")] == [f"Row {n}" for n in range(60)]
