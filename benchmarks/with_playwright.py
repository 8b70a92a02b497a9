"""A plain Playwright crawler with four tabs: with_playwright.py URL WAY. It writes each page's DOM to pages.jsonl.

The ways differ in how a tab knows that its page is ready, and in whether it is used again.
"""

import asyncio
import json
import shutil
import sys
from pathlib import Path

from playwright.async_api import async_playwright

TABS = 4
WAYS = {
    "idle": "waits for the network to be idle",
    "fresh": "opens a tab for each page, and waits for a selector",
    "selector": "keeps its tabs, and waits for a selector",
}


async def visit(page, url, way):
    if way == "idle":
        await page.goto(url, wait_until="networkidle")
    else:
        await page.goto(url)
        await page.wait_for_selector("main a")
    return await page.content(), await page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")


async def work(context, queue, seen, way, output):
    page = None
    while True:
        url = await queue.get()
        page = page or await context.new_page()
        html, links = await visit(page, url, way)
        print(json.dumps({"url": url, "html": html}), file=output)
        for link in set(links) - seen:
            seen.add(link)
            queue.put_nowait(link)
        if way == "fresh":
            await page.close()
            page = None
        queue.task_done()


async def crawl(seed, way, output):
    queue = asyncio.Queue()
    queue.put_nowait(seed)
    seen = {seed}
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = await browser.new_context()
        async with asyncio.TaskGroup() as group:
            tabs = [group.create_task(work(context, queue, seen, way, output)) for _ in range(TABS)]
            await queue.join()
            for tab in tabs:
                tab.cancel()
        await browser.close()


if __name__ == "__main__":
    with Path("pages.jsonl").open("w") as file:
        asyncio.run(crawl(*sys.argv[1:], file))
