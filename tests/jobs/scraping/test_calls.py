"""Callbacks that fail, and callbacks that run side by side."""

import asyncio
import json

import pytest

import rorqual
from tests.helpers import in_process, links
from tests.support import shop
from tests.support.shop import ITEMS, ROUTES, item_page, items_of

BROKEN = set()


def fragile(page):
    yield from shop.detail(page)
    if page.context["name"] in BROKEN:
        page.follow("/never")
        raise ValueError("no fin \udc80\x00")


def parse(page):
    shop.follow_rows(page, fragile)
    if page.url.endswith("/2") and "list" in BROKEN:
        raise LookupError


@pytest.mark.on_both
def test_skipped_pages_are_listed_and_can_be_run_again(serve, crawl, monkeypatch):
    site = serve(ROUTES, default=item_page)
    monkeypatch.setitem(globals(), "BROKEN", {"hake", "list"})
    collection = crawl(site.url, on_page=parse, scope="page", on_error="skip")
    result = collection.result
    assert (result.stop_reason, result.failures, items_of(collection)) == ("finished", 2, ITEMS[:1])
    assert "failures()" in result.notes[-1]
    of_list, of_item = sorted(collection.failures())
    assert of_list[:5] == (site / "2", "GET", "on_page", {}, "LookupError")
    assert of_item[:4] == (site / "item/hake", "GET", "fragile", {"name": "hake", "price": 5})
    assert "in fragile" in of_item.traceback and "ValueError: no fin" in of_item.traceback

    assert of_item._asdict() in map(json.loads, in_process("export", "failures").splitlines())

    BROKEN.clear()
    assert crawl(on_page=parse).result.stop_reason == "already-finished"
    assert crawl(on_page=parse, retry_failed=True).result.failures == 0
    assert (items_of(collection), list(collection.failures())) == (ITEMS, [])
    assert sorted(site.asked) == ["/", "/2", "/item/cod", "/item/hake", "/item/ling"]


def test_by_default_an_error_stops_the_crawl_and_its_call_comes_again(serve, crawl, monkeypatch):
    site = serve(ROUTES, default=item_page)
    monkeypatch.setitem(globals(), "BROKEN", {"codling"})
    with pytest.raises(ValueError, match="no fin"):
        crawl(site.url, on_page=parse, scope="page")
    BROKEN.clear()
    assert items_of(crawl(on_page=parse)) == ITEMS
    with pytest.raises(rorqual.UsageError, match='"skip"'):
        crawl(on_page=parse, on_error="ignore")


@pytest.mark.parametrize(("options", "most"), [({}, 16), ({"max_callbacks": 50}, 50), ({"max_callbacks": 1}, 1)])
def test_async_callbacks_run_side_by_side_up_to_a_number(serve, options, most):
    site = serve({"/": links(*range(60))}, default="page")
    running = set()
    counts = []

    async def main():
        is_full = asyncio.Event()

        async def wait_for_the_others(page):
            running.add(page.url)
            counts.append(len(running))
            if len(running) == most:
                asyncio.get_running_loop().call_later(0.1, is_full.set)  # Time for one too many to start.
            if page.depth:
                await asyncio.wait_for(is_full.wait(), 20)
            running.remove(page.url)
            return {"url": page.url}

        return await rorqual.crawl_async(site.url, on_page=wait_for_the_others, workers=1, **options)

    assert (asyncio.run(main()).items, max(counts)) == (61, most)


def test_a_stop_condition_sees_each_item_at_once(serve, crawl):
    site = serve({"/": links(*range(20))}, default="page")
    crawl(site.url)
    assert len(list(crawl(on_page=lambda page: {}, stop=lambda progress: progress.items >= 3).items())) == 3


def test_a_cancelled_task_is_the_callbacks_failure(serve):
    async def parse(page):
        task = asyncio.create_task(asyncio.sleep(1))
        task.cancel()
        await task

    result = asyncio.run(rorqual.crawl_async(serve({"/": "page"}).url, on_page=parse, on_error="skip", workers=1))
    assert (result.stop_reason, result.failures) == ("finished", 1)


async def slow_list(page):
    assert page.css_first("ul"), "on_page was given a detail page"
    await asyncio.sleep(0.3)  # Meanwhile the workers fetch the pages that it links to.
    shop.follow_rows(page, shop.detail)


def test_a_page_waits_for_the_call_that_may_ask_for_it(serve):
    site = serve({"/": ROUTES["/2"]}, default=item_page)
    asyncio.run(rorqual.crawl_async(site.url, on_page=slow_list, workers=1))
    with rorqual.Collection() as collection:
        assert items_of(collection) == [ITEMS[1], ITEMS[3]]
