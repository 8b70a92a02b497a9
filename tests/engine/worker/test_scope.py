from pathlib import Path

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import links, ok_urls, outcomes

pytestmark = pytest.mark.on_both_if_asked

DOCS = {
    "/docs/": links("a", "deep/b", "/blog/", "/docs-old/", "print?x=1"),
    "/docs/a": links("c"),
    "/docs/c": links("d"),
    "/blog/": links("post"),
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "/docs/ /docs/a /docs/c /docs/d /docs/deep/b /docs/print?x=1"),
        ({"scope": "page"}, "/docs/"),
        ({"depth": 0}, "/docs/"),
        ({"depth": 1, "scope": "host"}, "/docs/ /docs/a /docs/deep/b /docs/print?x=1 /blog/ /docs-old/"),
        ({"include": "*/deep/*"}, "/docs/ /docs/deep/b"),
        ({"exclude": ["*/a", r"re:\?x=\d"], "allow": "*/blog/*"}, "/docs/ /docs/deep/b /blog/ /blog/post"),
        ({"exclude": "*/blog/*", "allow": "*/blog/*", "depth": 1}, "/docs/ /docs/a /docs/deep/b /docs/print?x=1"),
        ({"max_dynamic_depth": 0}, "/docs/ /docs/a /docs/c /docs/d /docs/deep/b"),
    ],
)
def test_what_is_fetched(serve, crawl, options, expected):
    site = serve(DOCS, default="page")
    crawl(site / "docs/", **options)
    assert sorted(site.asked) == sorted(expected.split())


def test_domain_scope_takes_subdomains_only(serve, crawl):
    site = serve(default="page", name="www.shop.localhost")
    port = site.ports[0]
    site.routes["/"] = links(f"http://blog.shop.localhost:{port}/b", f"http://other.localhost:{port}/o")
    assert ok_urls(crawl(site.url, scope="domain")) == {site.url, f"http://blog.shop.localhost:{port}/b"}


@pytest.mark.on_both
def test_a_seeds_redirect_carries_the_scope_but_a_links_does_not(serve, crawl):
    elsewhere = serve(default="page")
    www = serve({"/en/home": links("/about", "/out"), "/out": redirect(elsewhere.url)}, default="page")
    collection = crawl(serve({"/": redirect(www / "en/home", 301)}).url)
    assert sorted(www.asked) == ["/about", "/en/home", "/out"]
    assert elsewhere.log == []
    assert collection.page(www / "about").depth == 1
    assert [step.reason for step in collection.why(www / "about").path] == ["seed", "redirect", "link"]
    assert f"{www.host}/" in collection.result.notes[-1]


def test_a_folder_typed_without_its_slash_is_still_the_scope(serve, crawl):
    site = serve(DOCS | {"/docs": redirect("/docs/", 301)}, default="page")
    crawl(site / "docs")
    assert "/docs/a" in site.asked
    assert "/blog/" not in site.asked


def test_links_refused_before_a_slow_seed_redirected_are_picked_up(serve, crawl):
    www = serve(default="page")
    slow = serve({"/": Reply(status=301, headers={"Location": www.url}, latency=1)})
    crawl([slow.url, serve({"/": links(www / "unlinked")}).url], workers=2)
    assert sorted(www.asked) == ["/", "/unlinked"]


@pytest.mark.parametrize(("options", "fetched"), [({}, True), ({"assets": False}, False), ({"scope": "any"}, False)])
def test_assets_are_fetched_wherever_hosted(serve, crawl, options, fetched):
    cdn = serve({"/s.css": Reply("@import 'more.css'; a { background: url(i.png) }", content_type="text/css")})
    site = serve({"/": f'<link rel=stylesheet href="{cdn / "s.css"}"><script src="{cdn / "j.js"}"></script>'})
    crawl(site.url, depth=0, **options)
    assert sorted(cdn.asked) == (["/i.png", "/j.js", "/more.css", "/s.css"] if fetched else [])


def test_a_url_fetched_as_an_asset_is_followed_once_it_is_a_page(serve, crawl):
    site = serve({"/": '<img src="both">' + links("a"), "/a": links("both"), "/both": links("end")})
    collection = crawl(site.url)
    assert site.asked == ["/", "/both", "/a", "/end"]
    assert (collection.page(site / "both").role, collection.page(site / "end").depth) == ("page", 3)


@pytest.mark.parametrize(("order", "expected"), [("breadth-first", "a b a1 a2 b1"), ("depth-first", "b b1 a a2 a1")])
def test_order(serve, crawl, order, expected):
    site = serve({"/": links("a", "b"), "/a": links("a1", "a2"), "/b": links("b1")}, default="leaf")
    crawl(site.url, order=order)
    assert site.asked == ["/", *(f"/{name}" for name in expected.split())]


@pytest.mark.slow
def test_order_holds_for_a_queue_larger_than_memory_and_can_change(serve, crawl):
    names = [f"/{number}" for number in range(3000)]
    site = serve({"/": links(*names)}, default="leaf")
    crawl(site.url, max_pages=2501, soft_404s=False)
    crawl(order="depth-first")
    assert site.asked == ["/", *names[:2500], *reversed(names[2500:])]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.on_both
def test_depth_is_the_shortest_distance_whichever_path_is_found_first(serve, crawl, workers):
    fast = serve({"/": links("1"), "/1": links("2"), "/2": links("hub"), "/hub": links("a"), "/a": links("b")})
    slow = serve({"/": Reply(links(fast / "hub"), latency=1)})
    collection = crawl([fast.url, slow.url], depth=3, workers=workers)
    assert [collection.page(fast / name).depth for name in ("hub", "a", "b")] == [1, 2, 3]
    assert fast.asked.count("/hub") == 1


def test_media_types(serve, crawl):
    types = {"/a.pdf": "application/pdf", "/b.mp4": "video/mp4", "/c.txt": "text/plain"}
    routes = {path: Reply("x" * 100, content_type=kind) for path, kind in types.items()}
    site = serve(routes | {"/": links(*types)})
    accepted = outcomes(crawl(site.url, "one", accept="application/pdf"))
    assert accepted == {"/": "fetched", "/a.pdf": "fetched", "/b.mp4": "media-type", "/c.txt": "media-type"}
    assert crawl(site.url, "two", reject="video/*").result.refused == {"media-type": 1}
    assert outcomes(crawl((), "two", reject=[]))["/b.mp4"] == "fetched"


def test_language(serve, crawl):
    home = "<html lang=fr>" + links("en", "de", "plain") + "<a hreflang=es href=es>x</a>"
    site = serve({"/": home, "/en": "<html lang=en-GB>" + links("en2"), "/de": "<html lang=de>" + links("de2")}, "page")
    collection = crawl(site.url, language="en")
    assert sorted(site.asked) == ["/", "/de", "/en", "/en2", "/plain"]
    assert collection.result.refused == {"language": 2}


@pytest.mark.on_both
def test_an_edited_exclusion_applies_to_the_queue_and_widening_picks_up_refused_links(serve, crawl):
    site = serve({"/docs/": links("a", "b", "/blog/"), "/blog/": links("post")}, default="page")
    crawl(site / "docs/", max_pages=1)
    settings = Path("crawl/rorqual.toml")
    original = settings.read_text()
    settings.write_text(original + 'exclude = ["*/b"]\n')
    assert crawl().why(site / "docs/b").outcome == "excluded"
    assert site.asked == ["/docs/", "/docs/a"]
    settings.write_text(original + 'scope = "host"\n')
    assert crawl().result.refused == {}
    assert sorted(site.asked) == ["/blog/", "/blog/post", "/docs/", "/docs/a", "/docs/b"]


@pytest.mark.parametrize(
    "narrow", [{"depth": 1}, {"assets": False}, {"max_host_pages": 2}, {"max_site_pages": 2}, {"include": "*/a"}]
)
def test_lifting_a_limit_gives_what_a_crawl_without_it_would(serve, crawl, narrow):
    site = serve({"/": links("a", "b") + "<img src=i>", "/a": links("c"), "/c": links("d")}, default="page")
    crawl(site.url, **narrow)
    assert len(site.asked) < 6
    crawl(**dict.fromkeys(narrow))
    assert sorted(site.asked) == ["/", "/a", "/b", "/c", "/d", "/i"]


def test_a_new_seed_widens_the_scope_for_links_already_seen(serve, crawl):
    site = serve({"/a/": links("/b/only-from-a")}, default="page")
    crawl(site / "a/")
    assert crawl(site / "b/").result.run == 1
    assert sorted(site.asked) == ["/a/", "/b/", "/b/only-from-a"]


def test_settings_for_one_site(serve, crawl):
    one, two = (serve({"/": links("a")}, default="page") for _ in range(2))
    crawl([one.url, two.url], sites={two.host: {"depth": 0, "user_agent": "Special"}})
    assert (one.asked, two.asked) == (["/", "/a"], ["/"])
    assert {hit.user_agent for hit in two.log} == {"Special"}
    assert f'[site."{two.host}"]' in Path("crawl/rorqual.toml").read_text()


def test_own_rules_accept_refuse_or_abstain(serve, crawl):
    site = serve({"/docs/": links("a", "b", "boom", "/out")}, default="page")

    def picky(offer):
        return {"b": False, "out": True}.get(name := offer.url.rpartition("/")[2], 1 / 0 if name == "boom" else None)

    collection = crawl(site / "docs/", rules=[picky])
    assert sorted(site.asked) == ["/docs/", "/docs/a", "/out"]
    assert collection.why(site / "docs/b").detail == "picky"
    assert "ZeroDivisionError" in collection.result.notes[-1]


def test_an_edited_rule_applies_to_links_already_seen(serve, crawl):
    site = serve({"/": links("a")}, default="page")
    assert crawl(site.url, rules=[lambda offer: offer.urll]).result.refused == {"rule-error": 1}
    assert crawl(rules=[lambda offer: None]).result.refused == {}
    assert site.asked == ["/", "/a"]
