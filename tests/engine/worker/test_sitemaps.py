import gzip

import pytest

from rorqual.lab import Reply
from tests.helpers import links, text

pytestmark = pytest.mark.on_both_if_asked


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def test_sitemaps_named_by_robots_txt_through_indexes_text_and_compression(serve, crawl):
    site = serve({"/": "home"}, default="page")
    cdn = serve()
    index = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in (site / "a.xml.gz", cdn / "b", site / "index"))
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site / 'index'}\nUser-agent: *\nDisallow: /no"),
        "/index": Reply(f"<sitemapindex>{index}</sitemapindex>", content_type="application/xml"),
        "/a.xml.gz": Reply(
            gzip.compress(urlset(site / "one", site / "no", cdn / "out").encode()), content_type="application/gzip"
        ),
    }
    cdn.routes["/b"] = text(f"{site / 'two'}\r\n\r\n{site / 'three'}")
    collection = crawl(site.url)
    assert sorted(site.asked) == ["/", "/a.xml.gz", "/index", "/one", "/three", "/two"]
    assert (cdn.asked, "/sitemap.xml" in [hit.target for hit in site.log]) == (["/b"], False)
    assert {page.url for page in collection.pages(role="sitemap")} == {
        site / "index",
        site / "a.xml.gz",
        cdn / "b",
        site / "llms.txt",
    }
    assert {link.kind for link in collection.links(role="sitemap")} == {"sitemap"}


@pytest.mark.parametrize(
    ("options", "found"),
    [({}, True), ({"sitemaps": False}, False), ({"depth": 1}, False), ({"depth": 1, "sitemaps": True}, True)],
)
def test_the_usual_place_is_tried(serve, crawl, options, found):
    site = serve({"/": "home"}, default="page")
    site.routes["/sitemap.xml"] = urlset(site / "orphan")
    crawl(site.url, **options)
    assert ("/orphan" in site.asked) == found
    crawl(sitemaps=True, depth=None)
    assert site.asked.count("/orphan") == 1


def targets(site):
    return [hit.target for hit in site.log]


@pytest.mark.parametrize("home", ["home", links("llms.txt")])
def test_llms_txt_is_read_like_a_sitemap(serve, crawl, home):
    site = serve({"/": home}, default="page")
    site.routes["/llms.txt"] = text(
        "# Site\r\n\r\n> A <b>site</b> ![logo](logo.png)\n\n```\n[example](code)\n```\n## Docs\n\n"
        f'- [One [new]]({site / "one"}): notes\n- [Two](/two_(2) "Title")\n* [Three](<three 3>)\n'
        f"- [Away](http://other.test/)\n1. Four: **{site / 'four'}**.\n- [Five][5]\n\n[5]: /five\n"
    )
    collection = crawl(site.url)
    assert sorted(site.asked) == ["/", "/five", "/four", "/one", "/three%203", "/two_(2)"]
    assert targets(site).count("/llms.txt") == 1
    assert collection.why("http://other.test/").outcome == "out-of-scope"


@pytest.mark.parametrize(
    ("options", "robots"), [({"sitemaps": False}, ""), ({"depth": 1}, ""), ({}, "User-agent: *\nDisallow: /llms")]
)
def test_llms_txt_is_asked_for_only_where_a_sitemap_would_be(serve, crawl, options, robots):
    site = serve({"/": "home", "/robots.txt": text(robots), "/llms.txt": text("[One](/one)")})
    crawl(site.url, **options)
    assert "/llms.txt" not in targets(site)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "answer",
    [
        Reply("<title>Home</title><a href=/no>[x](/no)</a>"),
        Reply(status=302, headers={"Location": "/login"}),
        *(Reply("No", status=status) for status in (401, 404, 500, 503)),
    ],
)
def test_the_lack_of_an_llms_txt_costs_one_request_and_is_no_fault(serve, crawl, answer):
    home = '<!doctype html><title>Home</title><meta name=description content="Ours">Welcome'
    site = serve({"/": home, "/llms.txt": answer})
    collection = crawl(site.url, header=["Authorization: Bearer 0123456789abcdef"])
    assert sorted(targets(site)) == ["/", "/llms.txt", "/robots.txt", "/sitemap.xml"]
    assert (collection.result.pages, collection.result.errors) == (1, 0)
    assert [page.url for page in collection.pages(role="page")] == [site.url]
    assert list(collection.audit().findings()) == []


def test_a_sitemap_does_not_shorten_a_linked_pages_depth(serve, crawl):
    site = serve({"/": links("a"), "/a": links("b")}, default="page")
    site.routes["/sitemap.xml"] = urlset(site / "b", site / "orphan")
    collection = crawl(site.url)
    assert [collection.page(site / name).depth for name in ("b", "orphan")] == [2, 1]


def test_white_space_before_the_declaration_and_around_loc(serve, crawl):
    site = serve(default="page")
    listing = urlset(f"\n   {site / 'p1'}\n  ", f"<![CDATA[{site / 'p2?a=1&b=2'}]]>", site / "p3?a=1&b=2&amp;c=3")
    site.routes["/map.php"] = f'\n\n <?xml version="1.0"?>{listing}'
    crawl(site / "map.php", depth=1)
    assert site.asked == ["/map.php", "/p1", "/p2?a=1&b=2", "/p3?a=1&b=2&c=3"]


def test_feeds(serve, crawl):
    site = serve(default="page")
    site.routes |= {
        "/": '<link rel=alternate type="application/rss+xml" href=rss><link rel=alternate href=atom>',
        "/rss": text(
            f"<rss><channel><item><link>/one</link></item><item><guid>{site / 'two'}</guid></item></channel></rss>"
        ),
        "/atom": Reply(
            '<feed xml:base="/blog/"><entry><link href="three"/></entry></feed>', content_type="application/atom+xml"
        ),
    }
    crawl(site.url)
    assert site.asked == ["/", "/rss", "/atom", "/one", "/two", "/blog/three"]


def test_entities_are_never_expanded_or_fetched(serve, crawl, tmp_path):
    site = serve(default="page")
    (tmp_path / "secret").write_text("leaked")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    outside = f'<!ENTITY net SYSTEM "{site / "entity"}"><!ENTITY file SYSTEM "file://{tmp_path}/secret">'
    doctype = f'<!DOCTYPE urlset SYSTEM "{site / "dtd"}" [<!ENTITY e0 "ha">{laughs}{outside}]>'
    site.routes["/sitemap.xml"] = Reply(
        doctype + urlset("/a&e12;", "/b&net;", "/c&file;", "/d"), content_type="text/xml"
    )
    crawl(site.url)
    assert site.asked == ["/", "/a&e12;", "/b&net;", "/c&file;", "/d"]


def test_an_entry_gives_its_page_in_every_language_and_its_content(serve, crawl):
    entry = '<link href="en" hreflang="en"/><link href="de" hreflang="de"/><content src="film"/>'
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{entry}</entry></feed>'
    site = serve({"/": Reply(feed, content_type="application/atom+xml")}, default="page")
    crawl(site.url)
    assert sorted(site.asked) == ["/", "/de", "/en", "/film"]
