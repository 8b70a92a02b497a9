import asyncio
import dataclasses
import datetime
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import cli, links, ok_urls, rows

SHOP = {
    "/": '<base href="/shop/"><div class=item><b>Cod</b> <i>4</i></div><a class=next href=2>on</a><a href=/other>x</a>',
    "/shop/2": "<div class=item><b>=Hake</b> <i>5</i></div><div class=item><b>Ling</b> <i>6</i></div>",
}


@pytest.mark.lowest_versions
@pytest.mark.on_both
def test_a_closure_selects_follows_and_yields(serve, crawl):
    site = serve(SHOP, default="page")
    seen = []

    def parse(page):
        seen.append((page.url, page.depth, os.getpid()))
        for item in page.css(".item"):
            yield {"name": item.css_first("b").text, "price": int(item.css_first("i").text)}
        page.follow(page.css_first("a.next"))

    collection = crawl(site.url, scope="page", on_page=parse, workers=2)
    assert seen == [(site.url, 0, os.getpid()), (site / "shop/2", 1, os.getpid())]
    expected = [{"name": "Cod", "price": 4}, {"name": "=Hake", "price": 5}, {"name": "Ling", "price": 6}]
    assert (list(collection.items()), collection.result.items, site.asked) == (expected, 3, ["/", "/shop/2"])
    assert rows(cli("export", "items")) == expected
    assert cli("export", "items", "--format", "csv").stdout.split() == ["name,price", "Cod,4", "'=Hake,5", "Ling,6"]


def test_items_may_be_returned_and_may_be_dataclasses(serve, crawl):
    @dataclasses.dataclass
    class Visit:
        day: datetime.date

    site = serve({"/": links("a", "gone"), "/a": Reply('{"n": 1}', content_type="application/json")})
    collection = crawl(site.url, on_page=lambda page: page.json() if page.depth else [Visit(datetime.date(2026, 1, 2))])
    assert list(collection.items()) == [{"day": "2026-01-02"}, {"n": 1}]
    with pytest.raises(rorqual.UsageError, match=r"page\.follow"):
        crawl(site.url, "other", on_page=lambda page: page.url)
    with pytest.raises(rorqual.UsageError, match="price"):
        crawl(site.url, "other", on_page=lambda page: {"price": float("nan")})


@pytest.mark.on_both
def test_a_stop_condition_ends_the_callbacks_at_once_and_the_crawl_soon(lab, crawl):
    web = lab(hosts=4, pages=300)
    seen = []
    result = crawl(
        web.seeds, on_page=lambda page: seen.append(page.url), stop=lambda _: len(seen) >= 10, workers=2
    ).result
    assert (result.stop_reason, len(seen)) == ("stop-condition", 10)
    assert result.pages < 100
    assert 50 <= crawl(stop=lambda progress: progress.pages >= 50).result.pages < 150
    crawl(on_page=lambda page: seen.append(page.url))
    assert sorted(seen) == sorted(web.pages())


@pytest.mark.on_both
def test_an_error_in_the_callback_is_raised_and_its_page_comes_again(serve, crawl):
    site = serve({"/": links("a", "b")}, default="page")
    seen = []

    def parse(page):
        seen.append(page.url)
        yield {"url": page.url}
        if seen == [site.url, site / "a"]:
            raise FileNotFoundError("mine")

    with pytest.raises(FileNotFoundError, match="mine"):
        crawl(site.url, on_page=parse)
    assert [item["url"] for item in crawl(on_page=parse).items()] == [site.url, site / "a", site / "b"]


def test_an_unguarded_script_gets_every_page_across_a_crash(lab):
    web = lab(hosts=2, pages=60)
    Path("random.py").write_text("raise SystemExit('a worker imported from the working folder')")
    Path("scripts").mkdir()
    Path("scripts/scrape.py").write_text(f"""
import os, sys, rorqual
calls = []
def parse(page):
    calls.append(page)
    if len(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)
    yield {{"url": page.url}}
rorqual.crawl({web.seeds!r}, on_page=parse)
""")
    assert [subprocess.run([sys.executable, "scripts/scrape.py", n]).returncode for n in ("50", "20", "0")] == [
        -9,
        -9,
        0,
    ]
    with rorqual.Collection() as collection:
        assert sorted(item["url"] for item in collection.items()) == sorted(web.pages())


def test_it_works_inside_a_running_loop_as_in_a_notebook_and_from_a_thread(serve):
    site = serve({"/": "page"})
    results = []

    async def cell():
        return rorqual.crawl(site.url, "notebook")

    thread = threading.Thread(target=lambda: results.append(rorqual.crawl(site.url, "thread")))
    thread.start()
    thread.join()
    assert [each.pages for each in (asyncio.run(cell()), *results)] == [1, 1]


def test_async_callbacks_run_on_the_callers_loop(serve):
    site = serve(SHOP, default="page")

    async def main():
        loop = asyncio.get_running_loop()

        async def parse(page):
            await asyncio.sleep(0.01)
            yield {"url": page.url, "here": asyncio.get_running_loop() is loop}
            page.follow(page.css_first("a.next"))

        with pytest.raises(rorqual.UsageError, match="crawl_async"):
            rorqual.crawl(site.url, on_page=parse)
        return await rorqual.crawl_async(site.url, scope="page", on_page=parse)

    assert asyncio.run(main()).items == 2
    assert all(item["here"] for item in rows(cli("export", "items")))


def test_cancelling_saves_and_frees_the_collection(lab, crawl):
    web = lab(hosts=1, pages=150, latency=0.01)

    async def main():
        task = asyncio.create_task(rorqual.crawl_async(web.seeds))
        while len(web.log) < 10:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert len(web.log) < 150
    assert ok_urls(crawl()) == set(web.pages())
    assert len(web.log) == len({hit.url for hit in web.log})


@pytest.mark.lowest_versions
@pytest.mark.on_both
def test_a_reader_of_ones_own(serve, crawl):
    def gemtext(document):
        if document.media_type == "text/gemini":
            targets = [line[3:] for line in document.body.decode().splitlines()]
            return rorqual.Reading(links=tuple(map(rorqual.Link, targets)), title="Gem")
        return None

    site = serve({"/": Reply("=> a\n=> mailto:x\n=> /b\tc#d", content_type="text/gemini")}, default="page")
    assert crawl(site.url, readers=[gemtext]).page(site.url).title == "Gem"
    assert site.asked == ["/", "/a", "/bc"]


@pytest.mark.on_both
def test_reading_a_page(serve, crawl):
    site = serve(
        {"/": Reply(b"<title>\xe5</title><p id=x>one <b>two</b></p>", content_type="text/html; charset=latin1")}
    )
    collection = crawl(site.url)
    page = collection.page(site.host)
    assert (page.text[:9], page.headers["content-length"], page.css("p")[0].text) == ("<title>å<", "42", "one two")
    assert (page.css_first("p")["id"], page.css_first("p").css("p"), collection.page(site / "no")) == ("x", [], None)
    with pytest.raises(KeyError):
        collection.body(site / "no")
    with pytest.raises(rorqual.UsageError, match="not a CSS selector"):
        page.css("p[")


def test_an_elements_text_is_what_a_reader_sees(serve, crawl):
    site = serve({"/": "<div>12 <b>Ma</b>in St<br>Leeds<ul><li>a</li><li>b</li></ul>c<script>var x</script></div>"})
    page = crawl(site.url).page(site.url)
    assert (page.css_first("div").text, page.css_first("script").text) == ("12 Main St Leeds a b c", "var x")


def test_a_mistake_leaves_nothing_behind():
    for options in ({"max_page": 1}, {"depth": -1}, {"cookies": "absent"}, {"auth": "env:ABSENT"}):
        with pytest.raises(rorqual.UsageError):
            rorqual.crawl("http://127.0.0.1:1/", **options)
    with pytest.raises(rorqual.StorageError, match="no collection"):
        rorqual.Collection()
    assert list(Path().iterdir()) == []
