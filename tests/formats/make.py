"""`python -m tests.formats.make` stores a collection in the format of the Rorqual that it imports, and its exports.

It is run once for each format, and what it wrote is never changed. It needs Chromium.
"""

import gzip
import os
import runpy
import shutil
import socketserver
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import rorqual
from rorqual.lab import Reply, Server
from rorqual.lab.messages import NOT_FOUND, html_page, redirect
from rorqual.store.database.migrations import MIGRATIONS

ROOT = Path(__file__).parents[2]
RORQUAL = [sys.executable, "-m", "rorqual"]
WEB_PORT = 18080
GOPHER_PORT = 18070
FEED_PORT = 18081
SITE, APP, SHOP, ELSEWHERE = (f"http://{name}.test:{WEB_PORT}/" for name in ("site", "app", "shop", "elsewhere"))
LOCAL = ["--resolve", "*.test:127.0.0.1", "--workers", "1"]
EXPORTS = {
    "pages.jsonl": "export pages",
    "pages-run-1.jsonl": "export pages --run 1",
    "queued.jsonl": "export pages --outcome queued",
    "changes.jsonl": "export pages --since 0",
    "out-of-scope.jsonl": "export pages --outcome out-of-scope",
    "links.jsonl": "export links --text",
    "items.jsonl": "export items",
    "failures.jsonl": "export failures",
    "rdf.nq": "export rdf",
}

_TWIN = html_page("Twin", "The same bytes at two addresses, which the archive holds once.")
_LINKS = [
    "same",
    "edited",
    "twin-1",
    "twin-2",
    "moved",
    "missing",
    "broken",
    "private/x",
    "secret",
    "packed",
    "data.ttl",
]
_PAGES = {
    SITE: html_page("Home", "Whales of the southern ocean.", [*_LINKS, "http://outside.test/"], '<link rel="stylesheet" href="s.css">'),
    SITE + "robots.txt": Reply("User-agent: *\nDisallow: /private/\n", content_type="text/plain"),
    SITE + "sitemap.xml": Reply(f"<urlset><url><loc>{SITE}listed</loc></url></urlset>", content_type="application/xml"),
    SITE + "listed": Reply("<title>Café</title>Only in the sitemap.".encode("latin-1"), content_type="text/html; charset=latin1"),
    SITE + "s.css": Reply("body { color: navy }", content_type="text/css", headers={"Set-Cookie": "visitor=1"}),
    SITE + "twin-1": _TWIN,
    SITE + "twin-2": _TWIN,
    SITE + "moved": redirect("/same", 301),
    SITE + "broken": Reply(fault="reset"),
    SITE + "secret": html_page("Secret", "Ambergris, which is to be forgotten."),
    SITE + "packed": Reply(gzip.compress(b"<title>Packed</title><p>Plankton, compressed."), headers={"Content-Encoding": "gzip"}),
    SITE + "data.ttl": Reply('<#fin> <http://vocabulary.test/name> "Fin whale"@en .', content_type="text/turtle"),
    APP: Reply("<title>App</title><body><script>document.body.append('Narwhal, from a script.')</script>"),
    SHOP: Reply("<title>Shop</title><form method=post action=find><input type=hidden name=csrf value=first-token><input name=q></form>"),
    SHOP + "find": redirect("/found", 303),
    SHOP + "found": html_page("Found", "Sei, in answer to a form."),
    SHOP + "item": html_page("Item", "Bowhead, with a context."),
    ELSEWHERE: html_page("Elsewhere", "Humpback songs, gathered by a collaborator."),
}  # fmt: skip


class Web:
    is_edited = False

    def __call__(self, request):
        url = f"http://{request.host}{request.target}"
        if url == SITE + "same":
            if b'"one"' in request.raw:
                return Reply(status=304, headers={"ETag": '"one"'})
            return Reply("<title>Same</title><p>Baleen never changes.", headers={"ETag": '"one"'})
        if url == SITE + "edited" and self.is_edited:
            return html_page("Edited", "Krill, in the second edition.", [f"new-{number}" for number in range(4)])
        if url == SITE + "edited":
            return html_page("Edited", "Herring, in the first edition.", ["same"])
        return html_page("New", "A calf.") if "/new-" in url else _PAGES.get(url, NOT_FOUND)


class Gopher(socketserver.StreamRequestHandler):
    def handle(self):
        is_known = self.rfile.readline().strip() == b"/note"
        self.wfile.write(b"Minke, over gopher.\r\n.\r\n" if is_known else b"3Not found\t\terror.test\t1\r\n.\r\n")


@contextmanager
def gopher_server():
    socketserver.TCPServer.allow_reuse_address = True
    with socketserver.TCPServer(("127.0.0.1", GOPHER_PORT), Gopher) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"gopher://hole.test:{GOPHER_PORT}/0/note"
        finally:
            server.shutdown()


def on_page(page):
    if page.url == SHOP:
        page.submit("form", {"q": "sei"}, callback=detail, context={"by": "form"})
        page.follow("item", callback=detail, context={"by": "link"}, headers={"X-Shelf": "2"})
        page.follow("item", callback=detail)
    return {"title": page.title} if page.url == SITE else None


def detail(page):
    return {"title": page.title, "by": page.context["by"]}  # It fails without a context.


def run(*words):
    return subprocess.run([*RORQUAL, *words], check=True, stdout=subprocess.PIPE).stdout


def pull_a_summary():
    run("crawl", ELSEWHERE, "-d", "gatherer", *LOCAL)
    command = [*RORQUAL, "serve", "-d", "gatherer", "--port", str(FEED_PORT)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            run("pull", server.stdout.readline().strip())
        finally:
            server.terminate()


def fill():
    web = Web()
    with Server(web, first_port=WEB_PORT), gopher_server() as note:
        seeds = [SITE, note, APP, SHOP]
        sites = {
            f"site.test:{WEB_PORT}": {"exclude": ["*.iso"], "user_agent": "Keeper/1"},
            f"app.test:{WEB_PORT}": {"render": "always", "screenshots": True},
        }
        options = {"resolve": "*.test:127.0.0.1", "workers": 1, "retries": 0, "sites": sites}
        rorqual.crawl(seeds, on_page=on_page, on_error="skip", **options)
        run("forget", SITE + "secret")
        pull_a_summary()
        web.is_edited = True
        run("recrawl", "--all", "--max-pages", str(12 + len(seeds)))
    run("ping", SITE + "twin-1")  # It waits in the inbox.


def set_the_clock_back():
    """Here and in all child processes. Then nothing in the collection expires later on, to change what tests see."""
    Path("sitecustomize.py").write_text("import time\ntime.time = lambda now=time.time: now() - 1e8\n")
    runpy.run_path("sitecustomize.py")
    sys.path.insert(0, str(Path.cwd()))
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)


def tidy(catalog):
    """Without this machine's name and paths, and in small pages, as most tables have few rows."""
    with closing(sqlite3.connect(catalog, isolation_level=None)) as database:
        database.execute("UPDATE workers SET machine = 'machine.test', home = 'machine.test'")
        database.execute("UPDATE failed_calls SET traceback = replace(traceback, ?, '')", [f"{ROOT}/"])
        database.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM; PRAGMA journal_mode = WAL"
        )


def main():
    target = Path(__file__).with_name(str(len(MIGRATIONS))).absolute()
    if target.exists():
        sys.exit(f"{target} exists, and a stored format is never made anew.")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        set_the_clock_back()
        fill()
        tidy("crawl/catalog.sqlite")
        shutil.copytree("crawl", target / "collection", ignore=shutil.ignore_patterns(".*", "indexes"))
        (target / "exports").mkdir()
        for name, command in EXPORTS.items():
            (target / "exports" / name).write_bytes(run(*command.split()))


if __name__ == "__main__":
    main()
