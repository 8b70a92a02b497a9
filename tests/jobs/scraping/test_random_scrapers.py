"""Random scrapers on random sites give the items of a plain search, however they are run and interrupted."""

import asyncio
import itertools
import random
from collections import Counter

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect

PAGES = 40


class Scraper:
    """Requests lead only to higher numbers, so none is cut off as a circle."""

    def __init__(self, seed):
        self.seed = seed

    def requests_of(self, number, callback, context):
        chance = random.Random(f"{self.seed} {number} {callback} {context}")
        later = [number + chance.randint(1, 12) for _ in range(chance.randint(1, 3) if number else 8)]
        return [(each, chance.choice(["parse", "one", "two"]), chance.choice([0, 0, 1, 2])) for each in later]

    def call(self, page, callback):
        call = (int(page.text), callback, page.context.get("n", 0))
        for number, name, context in self.requests_of(*call):
            page.follow(f"/{number}", getattr(self, name), context={"n": context} if context else None)
        return {"call": call}

    def parse(self, page):
        return self.call(page, "parse")

    def one(self, page):
        return self.call(page, "one")

    def two(self, page):
        return self.call(page, "two")

    def expected(self):
        calls = {(0, "parse", 0)}
        waiting = list(calls)
        while waiting:
            for number, *rest in self.requests_of(*waiting.pop()):
                call = (number + is_moved(number), *rest)
                if call[0] < PAGES and call not in calls:
                    calls.add(call)
                    waiting.append(call)
        return Counter(calls)


class AsyncScraper(Scraper):
    async def two(self, page):
        await asyncio.sleep(random.random() / 100)
        return self.call(page, "two")


def is_moved(number):
    return number % 7 == 3


def answer(request):
    number = int(request.target[1:]) if request.target[1:].isdigit() else PAGES
    if is_moved(number):
        return redirect(f"/{number + 1}")
    return Reply(str(number), status=200 if number < PAGES else 404)


def calls_in(collection):
    return Counter(tuple(item["call"]) for item in collection.items())


@pytest.mark.slow_after_first
@pytest.mark.parametrize("seed", range(2))
def test_the_items_are_those_of_a_plain_search(serve, closing, seed):
    site = serve(default=answer)
    scraper = (AsyncScraper if seed % 2 else Scraper)(seed)

    def run(**options):
        options |= {"on_page": scraper.parse, "scope": "page", "workers": 1}
        if seed % 2:
            return asyncio.run(rorqual.crawl_async(site / "0", **options))
        return rorqual.crawl(site / "0", **options)

    for most in random.Random(seed).sample(range(5, 90), 2):
        asked = itertools.count()
        run(stop=lambda _, asked=asked, most=most: next(asked) > most)
    run()
    collection = closing(rorqual.Collection())
    assert calls_in(collection) == scraper.expected()
    assert max(Counter(site.asked).values()) == 1

    scraped = collection.scrape(scraper.parse)
    assert (calls_in(collection), scraped.pages, scraped.missing) == (scraper.expected(), scraped.items, [])
    scraper.seed += 1000
    collection.scrape(scraper.parse)
    run()
    assert calls_in(collection) == scraper.expected()
