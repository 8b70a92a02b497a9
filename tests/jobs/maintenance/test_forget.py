import pytest

import rorqual
from rorqual.lab.words import prose
from tests.helpers import (
    assert_archive_is_valid,
    cli,
    everything_stored,
    links,
    ok_urls,
    rows,
    warc_files,
    warc_records,
)

pytestmark = pytest.mark.on_both_if_asked

SHARED = prose("shared")
PAGES = {
    "/": links("people/ann", "people/bob", "people-at-work", "copy1", "copy2", "twin1", "twin2"),
    "/people/ann": "<title>Secret title</title>secret words" + links("/secret-link"),
    "/people/bob": SHARED,
    "/copy1": SHARED,
    "/copy2": SHARED,
    "/twin1": prose("twin"),
    "/twin2": prose("twin"),
}


@pytest.fixture
def site(serve):
    return serve(PAGES, default="page")


@pytest.mark.slow
@pytest.mark.on_both
def test_forgotten_pages_leave_every_view_and_stay_out(site, crawl):
    crawl(site.url, on_page=lambda page: {"url": page.url})
    cursor = max(row["cursor"] for row in rows(cli("export", "pages")))
    assert rows(cli("forget", site / "people/", "--prefix", "--json")) == [{"forgotten": 2, "purged": 0}]
    for view in ("pages", "links", "items"):
        assert "/people/" not in cli("export", view).stdout.replace(f'"via": "{site / "people/ann"}"', "")
    changes = [(row["url"], row["outcome"]) for row in rows(cli("export", "pages", "--since", cursor))]
    assert changes == [(site / "people/ann", "forgotten"), (site / "people/bob", "forgotten")]
    site.log.clear()
    collection = crawl([site / "people/ann", site / "people/new", site.url], scope="host", retry_failed=True)
    assert (site.asked, collection.why(site / "people/new").outcome) == ([], "forgotten")
    assert collection.body(site / "copy2") == SHARED.encode()
    assert site / "people-at-work" in ok_urls(collection)
    assert any(b"forget: " in record.block for record in warc_records(type="metadata"))
    assert_archive_is_valid()


@pytest.mark.slow
def test_a_queued_url_can_be_forgotten_and_brought_back(site, crawl):
    crawl(site.url, max_pages=1).forget(site / "copy1")
    assert (crawl().result.stop_reason, "/copy1" in site.asked) == ("finished", False)
    cli("forget", site / "copy1", "--undo")
    assert site / "copy1" in ok_urls(crawl())


@pytest.mark.slow_after_first
@pytest.mark.parametrize("path", ["", "copy1"])
def test_undo_needs_no_crawl_in_between(site, crawl, path):
    collection = crawl(site.url)
    collection.forget(site / path)
    collection.unforget(site / path)
    assert site / path in ok_urls(crawl())


def test_a_star_that_is_part_of_a_url_is_no_wildcard(serve, crawl):
    site = serve({"/": links("s?q=*", "s?q=keep", "all/*", "all/keep")}, default="page")
    collection = crawl(site.url)
    assert collection.forget(site / "s?q=*", site / "all/*", purge=True) == (2, 2)
    assert ok_urls(collection) == {site.url, site / "s?q=keep", site / "all/keep"}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("warc_size", ["1GB", "2kB", "1"])
def test_purging_removes_the_bytes_and_keeps_every_other_page(site, crawl, warc_size):
    before = {page.url: page.body for page in crawl(site.url, warc_size=warc_size).pages(role="page")}
    cli("export", "pages")
    cli("forget", site / "people/*", "--purge")
    assert not any(word in everything_stored() for word in (b"Secret title", b"secret words"))
    assert [record for record in warc_records() if "/people/" in (record.url or "")] == []
    with rorqual.Collection() as collection:
        after = {page.url: page.body for page in collection.pages(role="page")}
    assert after == {url: body for url, body in before.items() if "/people/" not in url}
    (heir,), (revisit,) = (
        warc_records(type=kind, url=site / name) for kind, name in [("response", "copy1"), ("revisit", "copy2")]
    )
    assert revisit.fields["WARC-Refers-To"] == heir.fields["WARC-Record-ID"]
    assert_archive_is_valid()


@pytest.mark.parametrize("step", ["Purge._follow_moved_bodies", "finish_files"])
@pytest.mark.on_both
def test_a_purge_that_is_cut_off_loses_nothing_and_can_be_repeated(site, crawl, monkeypatch, step):
    collection = crawl(site.url)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(f"rorqual.jobs.maintenance.purge.{step}", lambda *_: 1 / 0)
        collection.forget(site / "people/ann", site / "people/bob", purge=True)
    assert collection.body(site / "copy2") == SHARED.encode()
    collection.forget(purge=True)
    assert (b"secret words" in everything_stored(), len(warc_files())) == (False, 2)
    assert_archive_is_valid()
