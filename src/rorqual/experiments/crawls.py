"""Real crawls of a known web, for the experiments that judge an order."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rorqual.api.crawling import crawl
from rorqual.api.recrawling import recrawl
from rorqual.experiments import Variation
from rorqual.lab.folder_site import HOME, FolderSite
from rorqual.lab.known_web import KnownWeb
from rorqual.lab.skewed import SkewedWeb
from rorqual.model.errors import UsageError

# With no latency, pages would come faster than the worker commits their scores, which skews the order.
_LATENCY = 0.002


@contextmanager
def web_for(variation: Variation) -> Iterator[KnownWeb]:
    if variation.site and not (variation.site / HOME).is_file():
        raise UsageError(f"--site: there is no {HOME} in {variation.site}; name a folder of HTML files that has one.")
    if variation.site and variation.pages:
        raise UsageError("--pages sizes the synthetic web, so it does not go with --site.")
    pages = variation.pages_within(20, 100_000, default=2000)
    web = FolderSite(variation.site, _LATENCY) if variation.site else SkewedWeb(variation.seed, pages, latency=_LATENCY)
    with web:
        yield web


def description_of(web: KnownWeb, variation: Variation) -> str:
    if variation.site:
        return f"the {len(web.links):,} pages in {variation.site} that {HOME} leads to"
    return f"a synthetic web of {len(web.links):,} pages on {len(web.origins)} hosts (seed {variation.seed})"


def crawl_of(web: KnownWeb, **options: Any) -> list[str]:
    """The pages in the order in which the server was asked for them. A historical crawl is the second of two."""
    settings: dict[str, Any] = {
        "scope": "host",
        "workers": 1,
        "concurrency": 1,
        "include": re.compile(r"/\d*$|\.html?$"),
    }
    settings |= dict.fromkeys(("assets", "sitemaps", "soft_404s", "avoid_traps"), False)
    with tempfile.TemporaryDirectory() as directory:
        web.clear_log()
        if options.get("order") == "historical":
            first: dict[str, Any] = settings | {"concurrency": 16}
            crawl(web.seeds, directory, **first)
            web.clear_log()
            recrawl(directory, all=True, **settings | options)
        else:
            crawl(web.seeds, directory, **settings | options)
    return web.fetched()
