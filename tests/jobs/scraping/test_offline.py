"""`Collection.scrape`."""

import asyncio
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.support import shop
from tests.support.posting import FormSite
from tests.support.shop import ITEMS, ROUTES, item_page, items_of


def shout(page):
    return {"name": page.context["name"].upper()}


def with_reviews(page):
    page.follow(f"/reviews/{page.context['name']}", shout, context=page.context)


def fail_on_ling(page):
    if page.context["name"] == "ling":
        assert items_of(rorqual.Collection()) == ITEMS  # A reader sees nothing of what has been done so far.
        raise KeyError("fin")
    return shout(page)


async def later(page):
    await asyncio.sleep(0)
    assert page.links  # This reads the catalog, from another thread.
    return shout(page)


@pytest.mark.on_both
@pytest.mark.parametrize("scope", ["page", "prefix"])
def test_a_fixed_scraper_runs_again_with_no_request(serve, crawl, caplog, scope):
    site = serve(ROUTES | {"/item/hake": redirect("/item/moved/hake")}, default=item_page)
    collection = crawl(site.url, on_page=shop.parse, scope=scope)
    requests = len(site.log)

    def fixed(page):
        shop.follow_rows(page, shout)

    again = crawl(on_page=shop.parse).result
    assert (again.stop_reason, again.items) == ("already-finished", 0)
    assert "Collection.scrape" in again.notes[-1] and again.notes[-1] in caplog.text
    assert collection.scrape(fixed) == rorqual.Scraped(pages=6, items=4, failures=0, missing=[])
    assert items_of(collection) == [{"name": item["name"].upper()} for item in ITEMS]
    assert crawl(on_page=fixed).result.stop_reason == "already-finished"
    collection.scrape(shop.parse)
    assert (items_of(collection), len(site.log)) == (ITEMS, requests)


@pytest.mark.on_both
def test_a_failure_leaves_the_items_as_they_were(serve, crawl):
    collection = crawl(serve(ROUTES, default=item_page).url, on_page=shop.parse, scope="page")
    with pytest.raises(KeyError, match="fin"):
        collection.scrape(lambda page: shop.follow_rows(page, fail_on_ling))
    assert items_of(collection) == ITEMS
    scraped = collection.scrape(lambda page: shop.follow_rows(page, fail_on_ling), on_error="skip")
    assert (scraped.items, scraped.failures) == (3, 1)


@pytest.mark.on_both
def test_what_the_archive_lacks_is_reported_and_the_next_crawl_fetches_only_that(serve, crawl):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, on_page=shop.parse, scope="page", exclude="*/reviews/hake")
    before = len(site.asked)

    def parse(page):
        shop.follow_rows(page, with_reviews)

    collection.scrape(lambda page: page.follow("/never", form={"order": 1}))
    lacking = ["/reviews/cod", "/reviews/codling", "/reviews/ling"]
    assert sorted(collection.scrape(parse).missing) == [site.origin + path for path in lacking]
    assert (list(collection.items()), len(site.asked)) == ([], before)
    assert [item["name"] for item in items_of(crawl(on_page=parse))] == ["COD", "CODLING", "LING"]
    assert sorted(site.asked[before:]) == lacking


@pytest.mark.parametrize("most", [1, 2])  # The requests are in the mail, or in the queue.
def test_the_requests_of_the_earlier_program_are_taken_back(closing, crawl, most):
    site = closing(FormSite())

    def wrong(page):
        for number in range(3):
            page.follow(f"/old/{number}")
            page.follow("/order", form={"number": number})

    def fixed(page):
        page.follow("/new")

    collection = crawl(site.url, on_page=wrong, scope="page", max_pages=most)
    collection.scrape(fixed)
    result = crawl(on_page=fixed).result
    assert [each.target for each in site.asked][most - 1 :] == ["/new"]
    assert result.notes == [
        f"1 request of callbacks got no page, such as {site / 'new'}: the server answered with status 404."
    ]


def test_it_gives_a_callback_the_pictures_that_were_archived_as_assets(serve, crawl):
    pages = {f"/{number or ''}": f"<img src=/{number}.png><a href=/{number + 1}>on</a>" for number in range(4)}
    collection = crawl(serve(pages, default=Reply("picture", content_type="image/png")).url)

    def parse(page):
        page.follow(page.css_first("img"), shout, context={"name": page.url})

    assert collection.scrape(parse).items == 4


def test_it_is_right_after_a_recrawl_and_a_rebuild(serve, crawl, closing):
    site = serve(ROUTES, default=item_page)
    crawl(site.url, on_page=shop.parse, scope="page").close()
    with rorqual.Collection() as collection:
        collection.ping(site.url, site / "2")
    rorqual.crawl()  # The lists are now later in the log than their pages.
    Path("crawl/catalog.sqlite").unlink()
    rorqual.rebuild_catalog("crawl", workers=1)
    collection = closing(rorqual.Collection())
    collection.scrape(shop.parse)
    assert items_of(collection) == ITEMS


def test_a_page_that_has_left_its_list_does_not_go_to_on_page(serve, crawl):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, on_page=shop.parse)
    site.routes["/2"] = shop.listing()
    rorqual.recrawl(all=True, on_page=shop.parse)
    collection.scrape(shop.parse)
    assert items_of(collection) == [ITEMS[0], ITEMS[2]]


def test_it_gives_what_a_new_crawl_would(serve, crawl):
    site = serve(ROUTES, default=item_page)

    def every_page(page):
        return {"name": page.url.removeprefix(site.origin)}

    whole = crawl(site.url, "whole", on_page=shop.parse)
    whole.scrape(every_page)
    assert [item["name"] for item in items_of(whole)] == ["/", "/2", "/item/cod", "/item/hake", "/item/ling"]
    led = crawl(site.url, "led", on_page=shop.parse, scope="page")
    led.scrape(every_page)
    assert items_of(led) == [{"name": "/"}]


def test_it_scrapes_a_crawl_that_had_no_callback_and_a_site_that_has_since_failed(serve, crawl):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, retries=0)
    site.routes = {"/2": Reply(fault="reset"), "/item/cod": Reply(status=503)} | {"/": ROUTES["/"]}
    rorqual.recrawl(all=True)
    assert collection.scrape(lambda page: shop.follow_rows(page, shop.detail)).missing == []
    assert items_of(collection) == ITEMS


@pytest.mark.on_both
def test_async_callbacks_need_no_loop_of_the_callers(serve, crawl):
    collection = crawl(serve(ROUTES, default=item_page).url)

    async def cell():
        return collection.scrape(lambda page: shop.follow_rows(page, later))

    assert asyncio.run(cell()).items == 4
    assert rorqual.recrawl(all=True, on_page=lambda page: shop.follow_rows(page, later)).items == 4
