"""Real crawls of a charted web, for the experiments that judge an order."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rorqual.api.crawling import crawl
from rorqual.api.recrawling import recrawl
from rorqual.experiments import Variation
from rorqual.lab.folder_site import HOME, FolderSite
from rorqual.lab.known_web import ChartedWeb
from rorqual.lab.skewed import SkewedWeb
from rorqual.model.errors import UsageError

# Without it a crawl outruns its own commits, which no crawl of the real web does.
_LATENCY = 0.002


@contextmanager
def web_for(trial: Variation) -> Iterator[ChartedWeb]:
    if trial.site and not (trial.site / HOME).is_file():
        raise UsageError(f"--site: there is no {HOME} in {trial.site}; name a folder of HTML files that has one.")
    if trial.site and trial.pages:
        raise UsageError("--pages sizes the synthetic web, so it does not go with --site.")
    pages = trial.pages_within(20, 100_000, default=2000)
    with FolderSite(trial.site, _LATENCY) if trial.site else SkewedWeb(trial.seed, pages, latency=_LATENCY) as web:
        yield web


def described(web: ChartedWeb, trial: Variation) -> str:
    if trial.site:
        return f"the {len(web.links):,} pages in {trial.site} that {HOME} leads to"
    return f"a synthetic web of {len(web.links):,} pages on {len(web.origins)} hosts (seed {trial.seed})"


def crawl_of(web: ChartedWeb, **options: Any) -> list[str]:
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
