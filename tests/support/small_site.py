"""A site of a few pages, for tests that lose and restore a collection of it."""

import os
import signal

import rorqual
from rorqual.lab.words import prose
from tests.helpers import links, start, wait_until
from tests.support import mishaps

NAMES = [f"p{number}" for number in range(20)]
BODIES = {"/": links(*NAMES)} | {f"/{name}": prose(name, 60) for name in NAMES}


def bodies(directory="crawl"):
    with rorqual.Collection(directory) as collection:
        return {"/" + page.url.split("/", 3)[3]: page.body.decode() for page in collection.pages(ok=True)}


def killed_crawl(site):
    with start("crawl", site.url, "--workers=1", "--delay=0.3") as process:
        try:
            wait_until(lambda: len(site.asked) > 4)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    mishaps.back_up("crawl", "backup")
