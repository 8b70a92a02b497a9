"""What an audit makes of copies, missing pages that answer 200, redirects, and files that refer to others."""

import json
import shutil

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import ask, in_process, links
from tests.support.pdf import pdf_of

TIDES = "Spring tides follow the full moon by two days, and leave the causeway dry for three hours. " * 2
WINDS = "The wind backs to the south before a front, and the ferry then stays in its harbour all day. " * 2


def page(title, body=""):
    return f"<!doctype html><title>{title}</title>{body}"


def script(source):
    return Reply(source, content_type="text/javascript")


def found(collection, site, rule="error"):
    with collection.audit(slow=600) as audit:
        return {each.url.replace(site.origin, ""): each for each in audit.findings(rule)}


def article(name, text, *, title=None, menu=True, more=""):
    nav = f"<nav>{links('/', '#nowhere')}</nav>" if menu else "\n\n"
    printing = '<a href="?print=1">Print</a>' if menu else ""
    main = f"<main><h1>{name}</h1>{printing}<p>{text}</span>{links('/gone')}{more}</main>"
    return page(title or name, nav + main)


def test_a_fault_is_reported_once_for_a_page_and_its_copies(serve, crawl):
    copies = ["/tides/", "/tides/?print=1", "/tides/?ref=home", "/tides/index.html"]
    routes = {path: article("Tides", TIDES) + f"<!-- {path} -->" for path in copies}
    routes["/tides/?print=1"] = article("Tides", TIDES, title="Print: Tides", menu=False)
    # These share only the template, or all but a picture.
    routes["/winds"] = article("Winds", WINDS)
    routes |= {f"/photo?id={n}": article("Photo", TIDES, more=f"<img src=/{n}.png>") for n in (1, 2)}
    site = serve(routes | {"/": page("Home", links(*routes))}, lambda request: Reply(status=204))
    site.routes["/gone"] = Reply(status=404)
    collection = crawl(site.url, avoid_traps=False, soft_404s=False)

    def counts(rule):
        return {path: (each.page_count, each.copies) for path, each in found(collection, site, rule).items()}

    others = ["/photo?id=1", "/photo?id=2", "/winds"]
    assert counts("invalid-markup") == {"/tides/": (1, 3)} | dict.fromkeys(others, (1, 0))
    assert counts("broken-anchor") == {"/tides/#nowhere": (1, 2)} | {f"{path}#nowhere": (1, 0) for path in others}
    assert counts("duplicate-title") == {"/photo?id=1": (2, 0)}
    assert counts("broken-link") == {"/gone": (4, 3)}
    assert found(collection, site)["/gone"].pages == sorted(site.origin + path for path in [*others, "/tides/"])
    assert found(collection, site, "copies")["/tides/"].pages == [site.origin + path for path in copies]
    assert "(also on 3 copies)" in in_process("check", "--fail-on", "never")

    # A fault that only a copy has is kept, and a page that is no longer a copy has its own again.
    site.routes["/tides/?print=1"] += "<div>"
    site.routes["/tides/?ref=home"] = article("Tides", WINDS)
    rorqual.recrawl(all=True, workers=1)
    assert counts("invalid-markup").keys() - others == {"/tides/", "/tides/?print=1", "/tides/?ref=home"}
    assert counts("broken-link") == {"/gone": (5, 2)}


MISSING = page("Island", "<h1>Island</h1><p>We looked everywhere for it.")


@pytest.mark.slow_after_first
@pytest.mark.parametrize("answer", [redirect("/"), MISSING, redirect("/sorry")])
def test_a_link_that_is_answered_as_the_probe_was_is_reported(serve, crawl, answer):
    site = serve({"/": page("Home", links("real", "lost")), "/real": page("Real", TIDES), "/sorry": MISSING}, answer)
    assert {path: each.rule for path, each in found(crawl(site.url), site).items()} == {"/lost": "soft-404"}


def test_a_redirect_home_is_reported_even_if_no_link_works_but_not_from_an_alias(serve, crawl):
    site = serve({"/": page("Home", links("lost", "index.php", "home"))}, redirect("/"))
    assert found(crawl(site.url), site).keys() == {"/lost"}


def test_a_page_that_says_it_is_missing_is_reported_though_the_probe_got_404(serve, crawl):
    missing = {
        "/doku?id=lost": page("lost [Wiki]", "<h1>This topic does not exist yet</h1>"),
        "/item?id=9": page("Oops! Page not found | Shop", "<p>Try the search."),
        "/item?id=8": page("Shop", "<h1>That product can&rsquo;t be found.</h1>"),
        "/old": redirect("/404.html"),
        "/shop/1": page("Shop", "<h1>Shop</h1><p>Sorry, this product does not exist."),
        "/shop/2": page("Магазин", "<p>Такого товара нет."),
        "/shop/3": page("Shop", "<p>We could not locate that. Try:</p>" + f"<p><a href=/room>{WINDS}</a>" * 4),
        "/shop/4": page("Not Found", "<h1>Not Found</h1><p>The URL is unknown on this server."),
    }
    real = {
        "/404.html": page("404"),
        "/kb/7": page("Page not found", f"<h1>Page not found</h1><p>{TIDES * 4}"),
        "/kb/8": page("How to mend a page not found"),
        "/album": page("Not Found", "<h1>Not Found</h1><p>Our second album, out on vinyl in March."),
        "/kb/9": page("E12", "<h1>E12</h1><p>File not found. Check the path."),
        "/kb/10": page("E13", "<p>If this file does not exist, it is made."),
        "/room": page("Room 404"),
        "/list?from=808": page("Page 404"),
        "/search": page("Nothing found"),
    }
    site = serve(missing | real | {"/": page("Home", links(*missing, *real))})
    assert {path: each.rule for path, each in found(crawl(site.url), site).items()} == dict.fromkeys(
        missing, "soft-404"
    )


def test_pages_that_differ_only_in_a_film_or_a_background_are_no_copies(serve, crawl):
    bodies = ['<video src="/{}.mp4"></video>', '<div style="background: url(/{}.png)"></div>']
    pages = {f"/{name}{number}": page("Shop", body.format(name)) for number, body in enumerate(bodies) for name in "ab"}
    site = serve(pages | {"/copy": pages["/a0"], "/": page("Home", links(*pages, "copy"))})
    copies = found(crawl(site.url, assets=False), site, "copies")
    assert {path: each.detail for path, each in copies.items()} == {"/a0": "one page at 2 URLs"}


def test_previews_modules_and_pdfs_are_checked_but_guesses_are_not(serve, crawl):
    head = """<meta property=og:image content=/card.png><meta name=twitter:image content=/html.png>
        <script type=importmap>{"imports": {"/mapped.js": "/mapped-1f.js"}}</script>
        <script type=module src=app.js></script><object data=frame></object><img src=untyped>"""
    actions = [f"/S/URI/URI({uri})" for uri in ("gone", "frame#no", "frame#yes")]
    site = serve(
        {
            "/": page("Home", head + links("source.js", "a.pdf", "frame")),
            "/html.png": page("Home"),
            "/frame": page("Frame", "<p id=yes>"),
            "/untyped": b"GIF89a",
            "/app.js": script('import "./part.js"; import "./mapped.js"; if (isNode) import("./node")'),
            "/mapped-1f.js": script(""),
            "/source.js": script('import "./unbuilt.js"'),
            "/a.pdf": Reply(pdf_of("Text", actions=actions)),
        }
    )
    collection = crawl(site.url, render="never")
    assert {path: (each.rule, each.pages) for path, each in found(collection, site).items()} == {
        "/card.png": ("broken-link", [site.url]),
        "/html.png": ("soft-404", [site.url]),
        "/part.js": ("broken-link", [site / "app.js"]),
        "/gone": ("broken-link", [site / "a.pdf"]),
        "/frame#no": ("broken-anchor", [site / "a.pdf"]),
    }
    assert found(collection, site, "warning") == {}


def test_a_fragment_goes_through_redirects_as_in_a_browser(serve, crawl):
    refresh = '<meta http-equiv="refresh" content="0; url={}">'.format
    routes = {
        "/moved": redirect("/new"),
        "/carried": "<script>location.replace('/new' + location.hash)</script>" + refresh("/new"),
        "/dropped": refresh("/new"),
        "/replaced": refresh("/new#part"),
        "/astray": redirect("/new#renamed"),
    }
    wanted = [f"{path}#{name}" for path in routes for name in ("part", "none")]
    site = serve(routes | {"/": page("Home", links(*wanted)), "/new": page("New", "<p id=part>")})
    collection = crawl(site.url)
    broken = found(collection, site)
    assert broken.keys() == {"/moved#none", "/carried#none", "/dropped#part", "/dropped#none", "/new#renamed"}
    assert "lost in the refresh" in broken["/dropped#part"].detail
    assert broken["/new#renamed"].pages == [site / "astray"]

    site.routes["/new"] += "<p id=none>"
    rorqual.recrawl(all=True, workers=1)
    assert broken.keys() - found(collection, site).keys() == {"/moved#none", "/carried#none"}


def test_the_report_says_that_outside_links_were_not_checked(serve, crawl, served):
    outside = serve(default="page")
    site = serve({"/": page("Home", links(outside / "a", outside / "b", "/logout", "ftp://127.0.0.1:1/"))})
    crawl(site.url)
    advice = "2 outside links went unchecked; to check them, crawl with --outside-links."
    report = json.loads(in_process("check", "--json"))
    assert (report["unchecked"], report["unchecked_outside"], report["advice"]) == (4, 2, advice)
    assert advice in in_process("check")
    assert "2 outside links</a> went unchecked" in ask(served() + "audit").body.decode()
    assert "1 outside link went" in in_process("check", "--ignore-url", "*/a")

    crawl(outside_links=True)
    assert sorted(outside.asked) == ["/a", "/b"]
    assert "outside" not in in_process("check")


def test_a_view_that_differs_in_its_trimmings_is_a_copy_if_the_site_says_so(serve, crawl):
    dated = "<p>tides.txt, last modified on 2026/11/10 at 09:12 by the keeper"
    canonical = '<link rel="canonical" href="/tides">'
    routes = {
        "/print/tides": article("Tides", TIDES),
        "/export?id=tides": canonical + article("Tides", TIDES, more="<p>Exported"),
        "/tides": article("Tides", TIDES, more=dated),
        "/tides?day=2": article("Tides", TIDES, more="<p>High water 14:05"),
        "/winds": canonical + article("Tides", WINDS),
    }
    site = serve(routes | {"/": page("Home", links(*routes))})
    (copies,) = found(crawl(site.url), site, "copies").values()
    assert (copies.url, copies.pages) == (
        site / "tides",
        [site / "export?id=tides", site / "print/tides", site / "tides"],
    )


def test_depths_and_orphans_follow_the_links_as_they_come_and_go(serve, crawl):
    def pages(**linked):
        return {f"/{name}".replace("/home", "/"): page(name, links(*targets)) for name, targets in linked.items()}

    def judged():
        with collection.audit(deep=0) as audit:
            depths = {each.url.replace(site.url, ""): each.detail[0] for each in audit.findings("deep-page")}
        return depths, set(found(collection, site, "orphan-page"))

    site = serve(pages(home=["/a", "/sale", "/z"], a=["/old"], b=[], z=[], sale=["/offer"], offer=["/sale", "/"]))
    site.routes["/old"] = page("old", '<meta http-equiv="refresh" content="0; url=/b">')
    listed = "".join(f"<url><loc>{site / name}</loc></url>" for name in ("b", "z", "sale", "offer"))
    site.routes["/sitemap.xml"] = Reply(f"<urlset>{listed}</urlset>", content_type="application/xml")
    collection = crawl(site.url)
    assert judged()[0] == {"a": "1", "sale": "1", "z": "1", "b": "2", "offer": "2"}
    assert judged()[1].isdisjoint({"/z", "/sale", "/offer"})

    site.routes |= pages(home=["/a"], b=["/z"])
    rorqual.recrawl("crawl", all=True, workers=1)
    after_the_loss = judged()
    assert after_the_loss == ({"a": "1", "b": "2", "z": "3"}, {"/sale", "/offer"})
    shutil.rmtree("crawl/indexes")
    assert judged() == after_the_loss

    site.routes |= pages(z=["/offer"])
    rorqual.recrawl("crawl", all=True, workers=1)
    assert judged() == ({"a": "1", "b": "2", "z": "3", "offer": "4", "sale": "5"}, set())
