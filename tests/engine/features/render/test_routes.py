"""Hash routes: which are pages, and how every view names them."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import urlopen

import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab import Reply
from tests.helpers import links, text

pytestmark = pytest.mark.on_both_if_asked
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

VIEWS = {
    "/": links("#/guide", "#!/faq", "#/home", "#/", "#!", "#", "#/item?id=7", "#/item?id=ladle", "#/nope", "#/logout")
    + links("#/item/3/delete", "#/private", "#/loop/a", "#/old")
    + '<a href="#/item?id=7">Samovar</a>',
    "/guide": '<h2 id="setup">Setup</h2><p>Screw the gauge to the quay.</p><p id="note">Mind the tide.</p>'
    + links("#/guide?id=setup", "#/guide?at=note", "#/guide#setup", "#/deep?id=steps", "#note", "#lost"),
    "/about": "<p>Only the router leads here.</p>",
    "/faq": "<p>Answers about gauges.</p>",
    "/deep": '<h2 id="steps">Steps</h2><p>Only a link to its heading leads here.</p>',
    "/item?id=7": '<h1 id="7">A kettle.</h1>',
    "/item?id=ladle": '<h1 id="ladle">A ladle.</h1>' + links("#/item?id=7"),
    "/listed": "<p>Only a static page links here.</p>",
    "/seeded": "<p>No link leads here.</p>",
}
APP = """<!doctype html><title>App</title><link rel=canonical href=/app/><main id=app></main><script>
    const views = VIEWS;
    if (location.hash === "#/old") history.replaceState(0, "", "#/about");
    const route = location.hash.replace(/^#!?/, "").split("#")[0].replace(/^(\\/home)?$/, "/");
    const loop = route.startsWith("/loop/") && `<p>Depth ${route.length}</p><a href="#${route}/a">Down</a>`;
    const view = views[route] || views[route.split("?")[0]] || loop;
    app.innerHTML = view || `<p>Nothing lives at ${route} in this harbour.</p>`;
    document.title = view ? "App " + route.split("?")[0] : "App";
    </script>""".replace("VIEWS", json.dumps(VIEWS))
PROSE = "<p>" + "An ordinary page, with enough words of its own. " * 9
STATIC = {"/": PROSE + links("/app#/listed", "/plain#/x", "/plain#!y", "#/z"), "/plain": PROSE + "Plain"}


def links_in_file(file):
    return [urljoin(file.as_uri(), href) for href in re.findall('<a href="([^"]*)"', file.read_text())]


def file_at(url):
    return Path(unquote(urlsplit(url).path))


def opened(url):
    return file_at(url).read_text()


@pytest.mark.slow
@needs_chromium
def test_each_route_that_shows_something_is_one_page(serve, served, crawl, closing, subtests):
    site = serve({**STATIC, "/app": Reply(status=301, headers={"Location": "/app/"}), "/app/": APP})
    app = site / "app/"
    collection = crawl([site.url, f"{app}#/seeded"], render="auto", exclude=["*#/private"])
    routes = ["#/guide", "#!/faq", "#/deep", "#/item?id=7", "#/item?id=ladle", "#/listed", "#/seeded", "#/nope"]
    routes += ["#/loop/a", "#/loop/a/a", "#/loop/a/a/a", "#/about"]
    expected = sorted([site.url, site / "plain", app, *(app + route for route in routes)])
    guide = f"{app}#/guide"

    def check_pages(collection):
        assert sorted(page.url for page in collection.pages(ok=True)) == expected
        page = collection.page(guide)
        assert (page.title, page.via, page.canonical) == ("App /guide", app, None)
        assert "Screw the gauge" in page.content.text
        assert collection.page(app).title == "App /"

    with subtests.test("pages"):
        check_pages(collection)
        assert site.asked.count("/plain") == 1
        assert [target for target in site.asked if "#" in target] == []
    with subtests.test("refusals"):
        refused = ("logout", "item/3/delete", "private", "loop/a/a/a/a", "home", "guide?at=note", "unheard-of")
        outcomes = ["action", "action", "excluded", "trap-segments", "same-page", "same-page", "unknown"]
        assert [collection.why(f"{app}#/{route}").outcome for route in refused] == outcomes
    with subtests.test("links"):
        assert {link.target for link in collection.page(site.url).links} == {site / "app", site / "plain"}
        assert [each.source for each in collection.links_in(f"{app}#/deep")] == [guide]
        assert [step.url for step in collection.why(f"{app}#/deep").path][-3:] == [app, guide, f"{app}#/deep"]
        assert collection.why(f"{app}#/old").detail == f"{app}#/about"
        assert [each.source for each in collection.links_in(f"{app}#/about")] == [app]
        assert guide in [node.node for node in collection.graph().nodes() if node.pages]
    with subtests.test("search and history"):
        assert [hit.url for hit in collection.search("ladle")] == [f"{app}#/item?id=ladle"]
        assert len(collection.history(guide).visits) == 1
    with subtests.test("anchor text"):
        assert f"{app}#/item?id=7" in [hit.url for hit in collection.search("samovar")]
        texts = {row.target: row.text for row in collection.links(text=True) if row.source == app}
        assert texts[guide] == texts[f"{app}#/about"] == "link"
    with subtests.test("the URL's own capture"):
        assert [page.url for url in (app, guide) for page in collection.mementos(url)] == [app, guide]
        assert [row.url for row in collection.cdx(app, match="prefix") if row.url != site / "app"] == [app]
    with subtests.test("exports"):
        assert collection.export_markdown("markdown").written == len(expected)
    with subtests.test("mirror"):
        collection.export_mirror("mirror")
        assert len(list(Path("mirror").glob("*/**/*.html"))) == len(expected)
        [front] = Path("mirror").resolve().glob("*/app/index.html")
        of_guide, faq, home, root, *_, old, kettle = links_in_file(front)
        assert home == root == front.as_uri()
        assert ["Answers" in opened(faq), "the router" in opened(old), "kettle" in opened(kettle)] == [True] * 3
        *places, deep, _, _ = links_in_file(file_at(of_guide))
        assert places == [f"{of_guide}#setup", f"{of_guide}#note", f"{of_guide}#setup"]
        assert deep.endswith("#steps")
        assert "its heading" in opened(deep)
        assert "a static page" in opened(links_in_file(front.parent.parent / "index.html")[0])
    with subtests.test("audit"):
        audit = closing(collection.audit())
        assert [each.url for each in audit.findings("soft-404")] == [f"{app}#/nope"]
        assert [each.url for each in audit.findings("broken-anchor")] == [f"{guide}#lost"]
        assert audit.finding("soft-404", f"{app}#/nope")
        assert audit.finding("broken-anchor", f"{guide}#lost")
    with subtests.test("dashboard"), urlopen(f"{served().rstrip('/')}/page?url={quote(guide, '')}") as answer:
        assert ">App /guide</h1>" in answer.read().decode()
    with subtests.test("another tool sees only the URL"):
        collection.export_warc("out.warc.gz")
        with Path("out.warc.gz").open("rb") as file:
            targets = [record.rec_headers.get_header("WARC-Target-URI", "") for record in ArchiveIterator(file)]
        assert app in targets
        assert [target for target in targets if "#" in target] == []
    if Path("crawl/catalog.sqlite").exists():  # A copy of the folder would share a catalog in PostgreSQL.
        with subtests.test("rebuild"):
            shutil.copytree("crawl", "rebuilt", ignore=shutil.ignore_patterns("catalog.sqlite*"))
            rorqual.rebuild_catalog("rebuilt", workers=1)
            collection = closing(rorqual.Collection("rebuilt"))
            check_pages(collection)
    with subtests.test("forget"):
        assert collection.forget(guide, purge=True).forgotten == 1
        assert guide not in [page.url for page in collection.pages(ok=True)]
        assert "A ladle" in collection.page(f"{app}#/item?id=ladle").content.text
        assert collection.page(app).rendered


@pytest.mark.slow
@needs_chromium
def test_a_recrawl_tells_which_route_has_changed(serve, crawl):
    app = f"""<nav>{links("#/a", "#/b")}</nav><main id=app></main><script>fetch((location.hash.slice(2) || "home") + ".txt")
        .then(answer => answer.text()).then(words => app.textContent = words)</script>"""
    site = serve({"/": app, "/home.txt": text("Welcome"), "/a.txt": text("High water"), "/b.txt": text("Steady")})
    collection = crawl(site.url, render="auto")
    assert collection.result.errors == 0  # Though the probe's tab has asked for a file that is missing.
    site.routes["/a.txt"] = text("Low water")
    rorqual.recrawl("crawl", all=True, workers=1)
    assert [each.url for each in collection.diff() if "txt" not in each.url] == [site / "#/a"]


def shown(page):
    yield {"asked": page.context["asked"], "got": page.url, "title": page.title}


def follow_all(page):
    yield {"asked": "", "got": page.url, "title": page.title}
    for anchor in page.css("a.wanted"):
        page.follow(anchor, callback=shown, context={"asked": anchor.get("href")})
    if page.depth == 0:
        page.follow("/app/#/seeded", callback=shown, context={"asked": "headers"}, headers={"X-Key": "7"})


@pytest.mark.slow
@needs_chromium
def test_a_callback_gets_the_page_that_a_route_comes_to(serve, crawl):
    wanted = {
        "/app#/listed": ("app/#/listed", "App /listed"),
        "/app/#/old": ("app/#/about", "App /about"),
        "/app/#/home": ("app/", "App /"),
        "/moved#/x": ("plain", None),
        "#/z": ("", None),
    }
    front = PROSE + "".join(f'<a class=wanted href="{href}">link</a>' for href in wanted)
    redirects = {"/app": "/app/", "/moved": "/again", "/again": "/plain"}
    redirects = {path: Reply(status=301, headers={"Location": to}) for path, to in redirects.items()}
    site = serve({**STATIC, **redirects, "/": front, "/app/": APP})
    wanted |= {"": ("", None), "headers": ("app/#/seeded", "App /seeded")}
    expected = sorted((asked, site / path, title) for asked, (path, title) in wanted.items())

    def items():
        return sorted((item["asked"], item["got"], item["title"]) for item in collection.items())

    collection = crawl(site.url, on_page=follow_all, scope="page")
    assert items() == expected
    assert {each.headers.get("x-key") for each in site.requests if each.target == "/app/"} == {"7"}
    assert collection.scrape(follow_all).missing == []
    assert items() == expected


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize(("bound", "route"), [({"max_pages": 1}, "guide"), ({"scope": "page"}, "old")])
def test_a_crawl_of_one_page_gives_the_route_that_was_asked_for(serve, crawl, bound, route):
    site = serve({"/": APP})
    collection = crawl(site / f"#/{route}", **bound)
    page = site / ("#/about" if route == "old" else "#/guide")
    assert [each.url for each in collection.pages(ok=True)] == [site.url, page]
    assert collection.page(site / f"#/{route}").url == page


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize(("fallback", "has_probe"), [("#/oops", True), ("#/404", False)])
def test_a_route_that_is_sent_to_the_error_page_is_reported(serve, crawl, closing, fallback, has_probe):
    views = {"": links("#/nope", "#/old"), "#/new": "<p>Screw the gauge to the quay.", fallback: "<h1>Page not found"}
    app = f"""<title>App</title><main id=app></main><script>const views = {json.dumps(views)};
        if (!views[location.hash]) location.replace(location.hash == "#/old" ? "#/new" : "{fallback}");
        app.innerHTML = views[location.hash]</script>"""
    site = serve({"/": app})
    collection = crawl(site.url, sitemaps=False, soft_404s=has_probe)
    assert [each.url for each in closing(collection.audit()).findings("soft-404")] == [site / "#/nope"]
    assert collection.why(site / "#/old").detail == site / "#/new"


def test_without_rendering_a_route_is_only_a_link_to_its_url(serve, crawl, closing):
    site = serve(
        {
            "/": links("/app#/guide", "/app#!/faq", "/gone#/x", "#/here", "http://outside.invalid/#!/a"),
            "/app": "<script></script>",
        }
    )
    collection = crawl([site.url, site / "app#/seeded"], render="never", sitemaps=False, soft_404s=False)
    assert sorted(site.asked) == ["/", "/app", "/gone"]
    assert [page.url for page in collection.pages(ok=True)] == [site.url, site / "app"]
    assert [row.target for row in collection.links() if row.source == site.url] == [
        site / "app",
        site / "gone",
        "http://outside.invalid/",
    ]
    assert [each.source for each in collection.links_in(site / "gone")] == [site.url]
    assert collection.page(site / "app#/guide").url == site / "app"
    assert collection.result.got_seeds
    audit = closing(collection.audit())
    assert [each.url for each in audit.findings("broken-link")] == [site / "gone"]
    assert [each.url for each in audit.findings("unchecked")] == ["http://outside.invalid/"]


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize(
    ("otherwise", "reported"),
    [
        ("'<p>We looked everywhere for ' + location.pathname", ["nope"]),
        ("(history.replaceState(0, '', '/guide'), views['/guide'])", ["nope"]),
        ("views['/']", []),
    ],
    ids=["says so", "moves to a real page", "draws its front page"],
)
def test_only_the_history_route_that_an_app_lacks_is_a_soft_404(serve, crawl, closing, otherwise, reported):
    views = {"/": links("/guide", "/home", "/nope"), "/guide": "<p>Screw the gauge to the quay."}
    app = f"""<title>App</title><main id=app></main><script>const views = {json.dumps(views)};
        views["/home"] = views["/"]; app.innerHTML = views[location.pathname] || {otherwise}</script>"""
    site = serve({"/robots.txt": Reply(status=404)}, default=app)
    audit = closing(crawl(site.url, render="auto", sitemaps=False).audit())
    assert [each.url for each in audit.findings("soft-404")] == [site / name for name in reported]
