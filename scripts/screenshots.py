"""Take the README's pictures of the dashboard, during a polite crawl of Debian's PostgreSQL and Python manuals."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks import manuals
from benchmarks.confinement import confine
from tests.support.browser import chromium

SITES = {
    "http://docs.example.org/postgresql/index.html": "docs.example.org:127.0.0.2",
    "http://docs.example.com/python/index.html": "docs.example.com:127.0.0.3",
}
DASHBOARD = "http://127.0.0.1:8080"
PICTURES = {"crawl": ("/", "light"), "search": ("/search?q=how+do+I+undo+part+of+a+transaction", "dark")}
FOLDER = Path(__file__).parents[1] / "docs/images"


@contextmanager
def running(*arguments, folder):
    with subprocess.Popen([sys.executable, "-m", "rorqual", *arguments, "-d", "manuals"], cwd=folder) as process:
        try:
            yield
        finally:
            process.terminate()


def photograph(browser, name, path, scheme):
    tab = browser.new_page(viewport={"width": 1200, "height": 800}, color_scheme=scheme)
    tab.goto(DASHBOARD + path, timeout=120_000)
    tab.wait_for_selector("main a[href*='docs.example']", timeout=120_000)
    tab.screenshot(path=FOLDER / f"{name}.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=255, help="to crawl first; by 275 one manual is done")
    arguments = parser.parse_args()
    confine()
    crawl = ["crawl", "--quiet", "--delay", "0.5", *SITES, *(f"--resolve={each}" for each in SITES.values())]
    addresses = [f"{each.partition(':')[2]}:80" for each in SITES.values()]
    with (
        tempfile.TemporaryDirectory() as folder,
        manuals.nginx(Path(folder, "nginx"), addresses),
        running(*crawl, folder=folder),
        running("serve", folder=folder),
    ):
        time.sleep(arguments.seconds)
        with chromium() as browser:
            for name, (path, scheme) in PICTURES.items():
                photograph(browser, name, path, scheme)


if __name__ == "__main__":
    main()
