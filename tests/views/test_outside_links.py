"""What is fetched only to check an outside link is no part of the site."""

import io
import zipfile
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import links

ELSEWHERE = '<title>Elsewhere</title><script type="application/ld+json">{"@id": "x:a", "x:b": "c"}</script><p>Walrus '


@pytest.fixture
def sites(serve):
    here = Reply(ELSEWHERE + links("/further"), headers={"ETag": '"1"'})
    other = serve({"/here": here, "/moved": Reply(status=301, headers={"Location": "/here"})})
    site = serve({"/": "<p>Home" + links("a", other / "here", other / "gone", other / "moved"), "/a": "<p>A"})
    site.routes["/sitemap.xml"] = Reply(
        f"<urlset><url><loc>{site.url}a</loc></url></urlset>", content_type="application/xml"
    )
    return site, other


def counts(collection):
    """After making sure that all who count agree."""
    status = collection.status()
    stats = collection.stats(marks=False)
    overview = collection.overview()
    facets = overview.tallies().facets
    for kind in ("page", "asset", "redirect"):
        listed = overview.urls(kind=kind).total
        assert getattr(status, f"{kind}s") == getattr(stats, f"{kind}s") == facets["kind"].get(kind, 0) == listed
    assert {str(code): count for code, count in status.statuses.items()} == stats.statuses == facets["result"]
    assert overview.urls(result="200").total == overview.urls(status=200).total == status.statuses[200]
    assert overview.urls(failed=True).total == status.errors
    return status.pages, status.assets, status.redirects, status.errors


def mirrored(collection):
    out = io.BytesIO()
    collection.streamed(None).mirror(out)
    with zipfile.ZipFile(out) as files:
        return {name: files.read(name) for name in files.namelist()}


def views():
    with rorqual.Collection() as collection:
        ranks = [(each.url, each.pagerank) for each in collection.ranks().pages("pagerank")]
        return counts(collection), ranks, list(collection.links()), list(collection.quads()), mirrored(collection)


def test_neither_a_check_nor_a_later_recrawl_changes_the_site(sites, crawl):
    site, other = sites
    crawl(site.url, sitemaps=True)
    before = views()
    assert before[0] == (2, 0, 0, 0)
    crawl(site.url, outside_links=True)
    assert views() == before
    assert rorqual.recrawl(all=True, outside_links=False).changes["unchanged"] == 2
    assert views() == before
    for lost in Path("crawl").glob("catalog.sqlite*"):
        lost.unlink()
    rorqual.rebuild_catalog()
    assert views()[0] == before[0]
    checked = [other / name for name in ("gone", "here", "moved")]
    with rorqual.Collection() as collection:
        assert sorted(page.url for page in collection.pages(role="outside")) == checked
        assert [row.url for row in collection.overview().urls(kind="outside", sort="url").urls] == checked
        assert [row.url for row in collection.overview().urls(kind="outside", failed=True).urls] == checked[:1]
    assert sorted(other / path[1:] for path in other.asked if "." not in path) == checked


def test_a_checked_link_that_comes_into_the_scope_is_a_page_in_every_view(sites, crawl):
    site, other = sites
    crawl(site.url, outside_links=True)
    with rorqual.Collection() as collection:
        assert counts(collection) == (2, 0, 0, 0) and not list(collection.all_hits("walrus"))
        assert not list(collection.triples_about("x:a"))
    crawl(site.url, allow=[other / "here"])
    with rorqual.Collection() as collection:
        assert counts(collection) == (3, 0, 0, 0)
        assert list(collection.triples_about("x:a"))
        assert [hit.url for hit in collection.all_hits("walrus")] == [other / "here"]


def test_an_asset_stays_one_though_a_nearer_page_links_to_it(serve, crawl):
    other = serve({"/big.png": Reply(b"picture", content_type="image/png")})
    picture = other / "big.png"
    site = serve({"/": links(picture, "a"), "/a": links("b"), "/b": f'<img src="{picture}">'})
    crawl(site.url, outside_links=True, assets=True)
    with rorqual.Collection() as collection:
        assert counts(collection) == (3, 1, 0, 0) and b"picture" in mirrored(collection).values()


def test_an_asset_that_turns_out_to_be_a_page_is_counted_anew(serve, crawl):
    site = serve({"/": '<img src="b">' + links("a"), "/a": links("b"), "/b": "<p>B"})
    crawl(site.url, assets=True, depth=0)
    with rorqual.Collection() as collection:
        assert counts(collection) == (1, 1, 0, 0)
    crawl(site.url, depth=5)
    with rorqual.Collection() as collection:
        assert counts(collection) == (3, 0, 0, 0)
